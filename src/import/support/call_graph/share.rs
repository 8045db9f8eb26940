//! Sharing the weight that reaches a node by some paths among the node's sites.
//!
//! Sharing every path among all sites would make exponentially many paths. So only shares that would show are made
//! in proportion, and the rest are paired off whole. Every path and every site still gets exactly its due.

use std::cmp::Reverse;

use super::flow::part_of;

/// The weight of a path or of a site.
#[derive(Clone, Copy)]
pub struct Weighted<T> {
    pub item: T,
    pub weight: u64,
}

/// The weight that goes from one path into one site.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Share<P> {
    pub site: usize,
    pub path: P,
    pub weight: u64,
}

/// The weights of the paths must add up to those of the sites. `least` is the smallest share that shows.
pub fn share<P: Copy + Ord>(
    mut paths: Vec<Weighted<P>>,
    mut sites: Vec<Weighted<usize>>,
    least: u64,
) -> Vec<Share<P>> {
    if let [Weighted { item: path, .. }] = paths[..] {
        return sites.into_iter().map(|site| Share { site: site.item, path, weight: site.weight }).collect();
    }
    let total: u128 = paths.iter().map(|path| u128::from(path.weight)).sum();
    paths.sort_by_key(|path| Reverse(path.weight));
    sites.sort_by_key(|site| Reverse(site.weight));
    let mut shares = Vec::new();
    // What each site is still due.
    let mut dues = sites.clone();
    for path in &mut paths {
        let whole = path.weight;
        let parts =
            sites.iter().map(|site| part_of(whole, site.weight, total)).take_while(|&part| part >= least);
        // With a single share that shows, splitting the path would only shave off a crumb.
        if parts.clone().nth(1).is_none() {
            break;
        }
        for (weight, due) in parts.zip(&mut dues) {
            shares.push(Share { site: due.item, path: path.item, weight });
            path.weight -= weight;
            due.weight -= weight;
        }
    }
    // The light sites most likely belong to the heavy paths, and the light paths to the heavy sites.
    for mut path in paths {
        while path.weight > 0
            && let Some(due) = dues.last_mut()
        {
            let weight = path.weight.min(due.weight);
            shares.extend((weight > 0).then_some(Share { site: due.item, path: path.item, weight }));
            path.weight -= weight;
            due.weight -= weight;
            dues.pop_if(|due| due.weight == 0);
        }
    }
    shares.sort_unstable();
    shares.dedup_by(|next, kept| {
        let is_same = next.site == kept.site && next.path == kept.path;
        kept.weight += if is_same { next.weight } else { 0 };
        is_same
    });
    shares
}
