//! Trees whose nodes are objects that hold their children, read at any depth without recursion.

use crate::error::Result;
use crate::wire::json::Reader;

/// A node of such a tree.
pub struct Nested<N> {
    /// The index of the node that holds it, which is lower than its own.
    pub parent: Option<usize>,
    pub node: N,
}

/// What one step through a node's object has found.
pub enum Member {
    /// A key, whose value has been read too.
    Read,
    /// An array of nodes, which has been opened.
    Children,
    /// The end of the object.
    End,
}

/// Appends an object and those nested in it to `nodes`, parents first. `member` takes one step through a node.
pub fn read_nested<N: Default>(
    json: &mut Reader,
    nodes: &mut Vec<Nested<N>>,
    mut member: impl FnMut(&mut Reader, &mut N) -> Result<Member>,
) -> Result<()> {
    let mut parent = None;
    loop {
        json.object()?;
        let mut current = nodes.len();
        json.text.hold(nodes, Nested { parent, node: N::default() })?;
        loop {
            match (member(json, &mut nodes[current].node)?, nodes[current].parent) {
                (Member::Read, _) => continue,
                (Member::Children, _) => {}
                (Member::End, Some(outer)) => current = outer,
                (Member::End, None) => return Ok(()),
            }
            if json.item()? {
                break;
            }
        }
        parent = Some(current);
    }
}
