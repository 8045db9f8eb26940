//! Reads back what `stack-flame` writes: the still picture, and the profile that the file carries.

use std::io::Read;

use base64::prelude::{BASE64_STANDARD, Engine};
use roxmltree::{Document, Node};
use serde_json::Value;

use crate::support::run;

pub struct Picture(pub String);

pub struct Frame {
    pub name: String,
    pub caption: String,
    pub level: usize,
    pub start: u64,
    pub width: u64,
    pub own: Option<u64>,
    pub left_out: u64,
    /// In percent of the panel.
    pub left_and_width: [String; 2],
    pub y: f64,
    /// The fill, or the class that stands for one.
    pub paint: String,
}

/// A weight that is not scaled.
fn opening_number(text: &str) -> u64 {
    text.split(' ').next().unwrap().replace(',', "").parse().unwrap()
}

pub fn draw(flags: &str, input: impl AsRef<[u8]>) -> Picture {
    Picture(run(&format!("flame {flags}"), input).ok())
}

impl Picture {
    pub fn within<T>(&self, id: &str, read: impl Fn(Node) -> Option<T>) -> Vec<T> {
        let document = Document::parse(&self.0).expect("the picture is well-formed XML");
        let part = document.descendants().find(|node| node.attribute("id").unwrap_or("") == id);
        part.into_iter().flat_map(|part| part.descendants()).filter_map(read).collect()
    }

    /// The visible text of the part with this id; the empty id is the whole.
    pub fn texts(&self, id: &str) -> Vec<String> {
        let text_in =
            |node: Node| node.descendants().filter(Node::is_text).filter_map(|part| part.text()).collect();
        self.within(id, |node| node.has_tag_name("text").then(|| text_in(node)))
    }

    pub fn attribute(&self, name: &str) -> String {
        self.within("", |node| node.attribute(name).map(str::to_owned)).remove(0)
    }

    pub fn frames(&self, panel: &str) -> Vec<Frame> {
        self.within(panel, |node| {
            let mut at = node.attribute("data-at")?.split(' ').map(|word| word.parse().unwrap());
            let caption = node.first_child()?.text()?.to_owned();
            let (name, weight) = caption.lines().next()?.rsplit_once(" (")?;
            Some(Frame {
                name: name.to_owned(),
                width: opening_number(weight),
                own: caption.rsplit_once("self: ").map(|(_, own)| opening_number(own)),
                caption,
                level: at.next()? as usize,
                start: at.next()?,
                left_out: at.next().unwrap_or(0),
                left_and_width: ["x", "width"].map(|name| node.attribute(name).unwrap().to_owned()),
                y: node.attribute("y")?.parse().ok()?,
                paint: node.attribute("fill").or(node.attribute("class"))?.replace(" wide", ""),
            })
        })
    }

    pub fn frame(&self, name: &str) -> Frame {
        self.frames("main").into_iter().find(|frame| frame.name == name).expect(name)
    }

    /// Each frame as `name start+width`, parents first.
    pub fn outline(&self, panel: &str) -> String {
        let word = |frame: &Frame| format!("{} {}+{}", frame.name, frame.start, frame.width);
        self.frames(panel).iter().map(word).collect::<Vec<_>>().join(", ")
    }
}

const PIECE_OPENING: &str = r#"<script class="profile" type="application/octet-stream">"#;

fn unpacked(document: &str) -> String {
    let mut json = Vec::new();
    for piece in document.split(PIECE_OPENING).skip(1) {
        let deflated = BASE64_STANDARD.decode(piece.split_once('<').unwrap().0).unwrap();
        flate2::read::ZlibDecoder::new(deflated.as_slice()).read_to_end(&mut json).unwrap();
    }
    String::from_utf8(json).unwrap()
}

/// The document with a piece of its payload's JSON replaced.
pub fn repacked(document: &str, old: &str, new: &str) -> String {
    let json = unpacked(document);
    assert!(json.contains(old), "no {old} in {json}");
    let mut deflated = Vec::new();
    let json = json.replacen(old, new, 1);
    flate2::read::ZlibEncoder::new(json.as_bytes(), flate2::Compression::fast())
        .read_to_end(&mut deflated)
        .unwrap();
    let head = document.split(PIECE_OPENING).next().unwrap();
    format!("{head}{PIECE_OPENING}{}</script><script>", BASE64_STANDARD.encode(deflated))
}

/// The JSON that an SVG or a page carries for its script, with the blocks of stacks as a list under `stacks`, the
/// lanes under `timeline`, and the blocks of slices under `slices`.
pub fn payload(document: &str) -> Value {
    let json = unpacked(document);
    let mut lines = serde_json::Deserializer::from_str(&json).into_iter::<Value>().map(Result::unwrap);
    let mut contents = lines.next().unwrap();
    let (stacks, others): (Vec<_>, Vec<_>) = lines.partition(|line| line.get("shared").is_some());
    contents["stacks"] = stacks.into();
    contents["timeline"] = others.first().cloned().into();
    contents["slices"] = others.into_iter().skip(1).collect();
    contents
}

pub fn numbers(array: &Value) -> Vec<usize> {
    array.as_array().unwrap().iter().map(|number| number.as_u64().unwrap() as usize).collect()
}

/// The stacks of a payload as lines of folded text, in its order.
pub fn carried_lines(payload: &Value) -> Vec<String> {
    payload["stacks"].as_array().unwrap().iter().flat_map(|block| lines_of_block(payload, block)).collect()
}

fn lines_of_block(payload: &Value, stacks: &Value) -> Vec<String> {
    let name_of = |frame: usize| {
        let name = payload["frames"]["name"][frame].as_u64().map_or(frame, |name| name as usize);
        payload["names"][name].as_str().unwrap()
    };
    let mut frames = numbers(&stacks["frames"]).into_iter().map(name_of);
    let mut stack = Vec::new();
    let mut lines = Vec::new();
    for (at, (shared, added)) in
        numbers(&stacks["shared"]).into_iter().zip(numbers(&stacks["added"])).enumerate()
    {
        stack.truncate(shared);
        stack.extend(frames.by_ref().take(added));
        let weights = stacks["weights"].as_array().unwrap().iter().map(|column| format!(" {}", column[at]));
        lines.push(stack.join(";") + &String::from_iter(weights));
    }
    lines
}
