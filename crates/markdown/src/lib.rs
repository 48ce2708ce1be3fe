//! Markdown and LaTeX as a flat list of nodes, from which the page builds elements.
//!
//! Every tag and attribute name comes from a list in this module, so what a model wrote can only ever be text.
//! It is a crate of its own so that the page fetches this code only when Markdown is switched on.

mod formulas;
mod mathml;
#[cfg(test)]
mod tests;

use pulldown_cmark::{Alignment, Event, Options, Parser, Tag, TagEnd};
use serde::{Deserialize, Serialize};

use self::formulas::{Formulas, Piece};

const MAX_DEPTH: usize = 32;
/// A longer text would make more elements than a page can lay out at once, and stays literal.
const MAX_TEXT_BYTES: usize = 256 << 10;
const OPTIONS: Options = Options::ENABLE_TABLES.union(Options::ENABLE_STRIKETHROUGH);

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Node {
    /// `math` and all within it belong to the MathML namespace. Every `Open` has its `Close`, `br` too.
    Open {
        tag: String,
        attributes: Vec<(String, String)>,
    },
    Text(String),
    Close,
}

pub fn markdown_nodes(text: &str) -> Vec<Node> {
    if text.len() > MAX_TEXT_BYTES {
        return vec![open("pre", &[]), Node::Text(text.into()), Node::Close];
    }
    let (marked, formulas) = Formulas::lift(text);
    let mut writer = Writer { formulas, ..Writer::default() };
    for event in Parser::new_ext(&marked, OPTIONS) {
        writer.write(event);
    }
    writer.nodes
}

fn open(tag: &str, attributes: &[(&str, &str)]) -> Node {
    Node::Open {
        tag: tag.into(),
        attributes: attributes.iter().map(|&(name, value)| (name.into(), value.into())).collect(),
    }
}

#[derive(Default)]
struct Writer<'a> {
    nodes: Vec<Node>,
    formulas: Formulas<'a>,
    /// For each Markdown tag that is open, whether it became an element.
    opened: Vec<bool>,
    alignments: Vec<Alignment>,
    column: usize,
    is_in_head: bool,
    is_in_code: bool,
}

impl Writer<'_> {
    fn write(&mut self, event: Event) {
        match event {
            Event::Start(tag) => {
                match self.element(&tag) {
                    Some(element) if self.opened.len() < MAX_DEPTH => {
                        self.nodes.push(element);
                        self.opened.push(true);
                    }
                    _ => self.opened.push(false),
                }
                if matches!(tag, Tag::Image { .. }) {
                    self.text("[image: ");
                }
            }
            Event::End(tag) => {
                match tag {
                    TagEnd::Image => self.text("]"),
                    TagEnd::CodeBlock => self.is_in_code = false,
                    _ => {}
                }
                if self.opened.pop() == Some(true) {
                    self.nodes.push(Node::Close);
                }
            }
            Event::Code(code) => {
                self.nodes.extend([open("code", &[]), Node::Text(self.formulas.restore(&code)), Node::Close])
            }
            Event::Text(text) if self.is_in_code => self.text(&self.formulas.restore(&text)),
            Event::Text(text) | Event::InlineHtml(text) => self.prose(&text),
            Event::Html(line) => {
                self.prose(line.trim_end());
                self.write(Event::HardBreak);
            }
            Event::SoftBreak => self.text("\n"),
            Event::HardBreak => self.nodes.extend([open("br", &[]), Node::Close]),
            Event::Rule => self.nodes.extend([open("hr", &[]), Node::Close]),
            _ => {}
        }
    }

    fn element(&mut self, tag: &Tag) -> Option<Node> {
        let name = match tag {
            Tag::Paragraph | Tag::HtmlBlock => "p",
            Tag::Heading { level, .. } => return Some(open(&level.to_string(), &[])),
            Tag::BlockQuote(_) => "blockquote",
            Tag::CodeBlock(_) => {
                self.is_in_code = true;
                "pre"
            }
            Tag::List(Some(start)) => return Some(open("ol", &[("start", &start.to_string())])),
            Tag::List(None) => "ul",
            Tag::Item => "li",
            Tag::Table(alignments) => {
                self.alignments.clone_from(alignments);
                "table"
            }
            Tag::TableHead | Tag::TableRow => {
                self.column = 0;
                self.is_in_head = *tag == Tag::TableHead;
                "tr"
            }
            Tag::TableCell => {
                self.column += 1;
                let side = match self.alignments.get(self.column - 1) {
                    Some(Alignment::Center) => "center",
                    Some(Alignment::Right) => "right",
                    _ => "left",
                };
                return Some(open(if self.is_in_head { "th" } else { "td" }, &[("align", side)]));
            }
            Tag::Emphasis => "em",
            Tag::Strong => "strong",
            Tag::Strikethrough => "del",
            Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. } => {
                let url = self.formulas.restore(dest_url);
                let is_web = ["http://", "https://"].iter().any(|scheme| url.to_ascii_lowercase().starts_with(scheme));
                if !is_web {
                    return None;
                }
                return Some(open(
                    "a",
                    &[("href", &url), ("target", "_blank"), ("rel", "noopener noreferrer nofollow")],
                ));
            }
            _ => return None,
        };
        Some(open(name, &[]))
    }

    fn prose(&mut self, text: &str) {
        for piece in self.formulas.pieces(text) {
            match piece {
                Piece::Text(text) => self.text(text),
                Piece::Formula(formula) => match mathml::nodes(formula.latex, formula.is_block) {
                    Some(nodes) => self.nodes.extend(nodes),
                    None => self.text(formula.source),
                },
            }
        }
    }

    fn text(&mut self, text: &str) {
        match self.nodes.last_mut() {
            _ if text.is_empty() => {}
            Some(Node::Text(earlier)) => *earlier += text,
            _ => self.nodes.push(Node::Text(text.into())),
        }
    }
}
