//! Lifts formulas out of a text before Markdown reads their backslashes, stars and underscores as its own.

use pulldown_cmark::{Event, Parser, Tag};

/// Stands on both sides of a formula's number. It is a noncharacter, which no text has a use for.
const MARK: char = '\u{fdd0}';
const MAX_FORMULA_BYTES: usize = 4000;
/// Each opener with its closer, and whether it is set as a block.
const DELIMITERS: [(&str, &str, bool); 4] =
    [("$$", "$$", true), ("\\[", "\\]", true), ("\\(", "\\)", false), ("$", "$", false)];

#[derive(Clone, Copy)]
pub struct Formula<'a> {
    /// With its delimiters, and without them.
    pub source: &'a str,
    pub latex: &'a str,
    pub is_block: bool,
}

pub enum Piece<'text, 'a> {
    Text(&'text str),
    Formula(Formula<'a>),
}

#[derive(Default)]
pub struct Formulas<'a>(Vec<Formula<'a>>);

impl<'a> Formulas<'a> {
    /// The text with a marked number in place of each formula that is not in code.
    pub fn lift(text: &'a str) -> (String, Self) {
        let events = Parser::new_ext(text, super::OPTIONS).into_offset_iter();
        let code = events.filter(|(event, _)| matches!(event, Event::Code(_) | Event::Start(Tag::CodeBlock(_))));
        let (mut marked, mut formulas, mut passed) = (String::new(), Self::default(), 0);
        for code in code.map(|(_, range)| range).chain(std::iter::once(text.len()..text.len())) {
            if let Some((prose, literal)) = text.get(passed..code.start).zip(text.get(code.clone())) {
                formulas.lift_from(prose, &mut marked);
                marked += &literal.replace(MARK, "\u{fffd}");
                passed = code.end;
            }
        }
        (marked, formulas)
    }

    fn lift_from(&mut self, mut prose: &'a str, marked: &mut String) {
        while let Some(first) = prose.chars().next() {
            let len_bytes = if let Some(formula) = formula_at(prose) {
                *marked += &format!("{MARK}{}{MARK}", self.0.len());
                self.0.push(formula);
                formula.source.len()
            } else {
                let is_pair = ["\\$", "\\\\", "$$"].iter().any(|pair| prose.starts_with(pair));
                let len_bytes = if is_pair { 2 } else { first.len_utf8() };
                *marked += if first == MARK { "\u{fffd}" } else { &prose[..len_bytes] };
                len_bytes
            };
            prose = &prose[len_bytes..];
        }
    }

    pub fn pieces<'text>(&self, marked: &'text str) -> Vec<Piece<'text, 'a>> {
        let piece = |(at, text): (usize, &'text str)| {
            let formula = text.parse::<usize>().ok().filter(|_| at % 2 == 1).and_then(|number| self.0.get(number));
            formula.map_or(Piece::Text(text), |formula| Piece::Formula(*formula))
        };
        marked.split(MARK).enumerate().map(piece).collect()
    }

    /// Puts formulas back as they were written.
    pub fn restore(&self, marked: &str) -> String {
        let written = |piece| match piece {
            Piece::Text(text) | Piece::Formula(Formula { source: text, .. }) => text,
        };
        self.pieces(marked).into_iter().map(written).collect()
    }
}

fn formula_at(text: &str) -> Option<Formula<'_>> {
    let (opener, closer, is_block) = DELIMITERS.into_iter().find(|(opener, ..)| text.starts_with(opener))?;
    let rest = &text[opener.len()..text.floor_char_boundary(MAX_FORMULA_BYTES)];
    let is_escaped = |at: usize| (at - rest[..at].trim_end_matches('\\').len()) % 2 == 1;
    let (end, _) = rest.match_indices(closer).find(|&(at, _)| !is_escaped(at))?;
    let latex = &rest[..end];
    // Between two prices, the second dollar sign has a space before it or a digit after it.
    let is_prices = opener == "$"
        && (latex.trim() != latex
            || latex.contains('\n')
            || rest[end + 1..].starts_with(|next: char| next.is_ascii_alphanumeric()));
    let is_formula = !is_prices && !latex.trim().is_empty() && (is_block || !latex.contains("\n\n"));
    is_formula.then(|| Formula { source: &text[..opener.len() + end + closer.len()], latex, is_block })
}
