//! Converts LaTeX to MathML nodes. The converter writes markup, which is parsed here, keeping only the tags and
//! attributes on an allowlist.

use math_core::{LatexToMathML, MathDisplay};

use super::{MAX_DEPTH, Node};

/// The converter recurses without a bound of its own, once for each of these at most.
const MAX_COMMANDS: usize = 200;

const TAGS: &str = "math mrow mi mn mo mtext mspace mfrac msqrt mroot msub msup msubsup munder mover munderover \
                    mmultiscripts mprescripts mtable mtr mtd mpadded mphantom menclose mstyle";
const ATTRIBUTES: &str = "display displaystyle scriptlevel mathvariant form stretchy symmetric largeop movablelimits \
                          lspace rspace minsize maxsize accent accentunder linethickness notation width height depth";

/// `None` when it is not LaTeX that the converter knows.
pub fn nodes(latex: &str, is_block: bool) -> Option<Vec<Node>> {
    if latex.is_empty() || brace_depth(latex) > MAX_DEPTH / 2 || latex.matches(['\\', '^', '_']).count() > MAX_COMMANDS
    {
        return None;
    }
    // Models box their final answers, and the converter has no such command.
    let latex = latex.replace("\\boxed{", "\\underline{");
    let display = if is_block { MathDisplay::Block } else { MathDisplay::Inline };
    parse(&LatexToMathML::default().convert_with_local_state(&latex, display).ok()?.mathml)
}

/// How deep its braces nest.
fn brace_depth(latex: &str) -> usize {
    let mut depth = 0_usize;
    let mut deepest = 0;
    for byte in latex.bytes() {
        match byte {
            b'{' => depth += 1,
            b'}' => depth = depth.saturating_sub(1),
            _ => {}
        }
        deepest = deepest.max(depth);
    }
    deepest
}

/// `None` if the tags are unbalanced or nest too deep.
fn parse(mut markup: &str) -> Option<Vec<Node>> {
    let mut nodes = Vec::new();
    // For each tag that is open, whether it became a node.
    let mut opened = Vec::new();
    while let Some((text, rest)) = markup.split_once('<') {
        if !text.is_empty() {
            nodes.push(Node::Text(unescape(text)));
        }
        let (inside, rest) = rest.split_once('>')?;
        let is_end_tag = inside.starts_with('/');
        let is_self_closing = inside.ends_with('/');
        if !is_end_tag {
            let element = allowed_element(inside.trim_end_matches('/'));
            opened.push(element.is_some());
            nodes.extend(element);
        }
        if (is_end_tag || is_self_closing) && opened.pop()? {
            nodes.push(Node::Close);
        }
        if opened.len() > MAX_DEPTH {
            return None;
        }
        markup = rest;
    }
    opened.is_empty().then_some(nodes)
}

/// `start_tag` is what lies between the angle brackets, as in `mo form="prefix"`.
fn allowed_element(start_tag: &str) -> Option<Node> {
    let (tag, mut rest) = start_tag.split_once(' ').unwrap_or((start_tag, ""));
    if !is_listed(TAGS, tag) {
        return None;
    }
    let mut attributes = Vec::new();
    while let Some((name, after_name)) = rest.split_once("=\"")
        && let Some((value, after_value)) = after_name.split_once('"')
    {
        if is_listed(ATTRIBUTES, name.trim()) {
            attributes.push((name.trim().into(), value.into()));
        }
        rest = after_value;
    }
    Some(Node::Open { tag: tag.into(), attributes })
}

fn is_listed(list: &str, name: &str) -> bool {
    list.split(' ').any(|known| known == name)
}

fn unescape(text: &str) -> String {
    text.replace("&lt;", "<").replace("&gt;", ">").replace("&quot;", "\"").replace("&amp;", "&")
}
