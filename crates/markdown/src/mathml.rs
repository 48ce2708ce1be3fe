//! LaTeX to MathML nodes. The converter writes markup, which is read back here against two lists.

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
    let depths = latex.bytes().scan(0_usize, |depth, byte| {
        *depth = (*depth + usize::from(byte == b'{')).saturating_sub(usize::from(byte == b'}'));
        Some(*depth)
    });
    if depths.max()? > MAX_DEPTH / 2 || latex.matches(['\\', '^', '_']).count() > MAX_COMMANDS {
        return None;
    }
    // Models box their final answers, and the converter has no such command.
    let latex = latex.replace("\\boxed{", "\\underline{");
    let display = if is_block { MathDisplay::Block } else { MathDisplay::Inline };
    read(&LatexToMathML::default().convert_with_local_state(&latex, display).ok()?.mathml)
}

fn read(mut markup: &str) -> Option<Vec<Node>> {
    let listed = |list: &str, name: &str| list.split(' ').any(|known| known == name);
    let (mut nodes, mut opened) = (Vec::new(), Vec::new());
    while let Some((text, rest)) = markup.split_once('<') {
        if !text.is_empty() {
            nodes.push(Node::Text(
                text.replace("&lt;", "<").replace("&gt;", ">").replace("&quot;", "\"").replace("&amp;", "&"),
            ));
        }
        let (inside, rest) = rest.split_once('>')?;
        if !inside.starts_with('/') {
            let (tag, attributes) =
                inside.trim_end_matches('/').split_once(' ').unwrap_or((inside.trim_end_matches('/'), ""));
            let pairs = attributes.split_inclusive('"').collect::<Vec<_>>();
            let pairs = pairs
                .chunks_exact(2)
                .map(|pair| (pair[0].trim().trim_end_matches("=\""), pair[1].trim_end_matches('"')));
            let attributes =
                pairs.filter(|(name, _)| listed(ATTRIBUTES, name)).map(|(name, value)| (name.into(), value.into()));
            let is_kept = listed(TAGS, tag);
            nodes.extend(is_kept.then(|| Node::Open { tag: tag.into(), attributes: attributes.collect() }));
            opened.push(is_kept);
        }
        if (inside.starts_with('/') || inside.ends_with('/')) && opened.pop()? {
            nodes.push(Node::Close);
        }
        if opened.len() > MAX_DEPTH {
            return None;
        }
        markup = rest;
    }
    opened.is_empty().then_some(nodes)
}
