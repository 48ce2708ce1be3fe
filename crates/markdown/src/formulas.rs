//! Lifts formulas out of a text before Markdown reads their backslashes, stars and underscores as its own.

use pulldown_cmark::{Event, Parser, Tag};

/// Stands on both sides of a formula's number. It is a noncharacter, which no text has a use for.
const MARK: char = '\u{fdd0}';
const MAX_FORMULA_BYTES: usize = 4000;
const DELIMITERS: [Delimiters; 4] = [
    Delimiters { opener: "$$", closer: "$$", is_block: true },
    Delimiters { opener: "\\[", closer: "\\]", is_block: true },
    Delimiters { opener: "\\(", closer: "\\)", is_block: false },
    Delimiters { opener: "$", closer: "$", is_block: false },
];

struct Delimiters {
    opener: &'static str,
    closer: &'static str,
    is_block: bool,
}

#[derive(Clone, Copy)]
pub struct Formula<'a> {
    /// As written, with its delimiters.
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
        let mut code_ranges = Vec::new();
        for (event, range) in Parser::new_ext(text, super::OPTIONS).into_offset_iter() {
            if matches!(event, Event::Code(_) | Event::Start(Tag::CodeBlock(_))) {
                code_ranges.push(range);
            }
        }
        let mut marked = String::new();
        let mut formulas = Self::default();
        let mut prose_start = 0;
        for range in code_ranges {
            if let Some(prose) = text.get(prose_start..range.start)
                && let Some(code) = text.get(range.clone())
            {
                formulas.lift_from(prose, &mut marked);
                marked += &code.replace(MARK, "\u{fffd}");
                prose_start = range.end;
            }
        }
        formulas.lift_from(&text[prose_start..], &mut marked);
        (marked, formulas)
    }

    fn lift_from(&mut self, mut prose: &'a str, marked: &mut String) {
        while let Some(first) = prose.chars().next() {
            let len_bytes = if let Some(formula) = formula_at(prose) {
                *marked += &format!("{MARK}{}{MARK}", self.0.len());
                self.0.push(formula);
                formula.source.len()
            } else {
                // These are copied whole, so that their second character opens no formula.
                let is_pair = ["\\$", "\\\\", "$$"].iter().any(|pair| prose.starts_with(pair));
                let len_bytes = if is_pair { 2 } else { first.len_utf8() };
                *marked += if first == MARK { "\u{fffd}" } else { &prose[..len_bytes] };
                len_bytes
            };
            prose = &prose[len_bytes..];
        }
    }

    /// Splits marked text into plain text and the formulas that its numbers stand for.
    pub fn pieces<'text>(&self, marked: &'text str) -> Vec<Piece<'text, 'a>> {
        let mut pieces = Vec::new();
        for (index, text) in marked.split(MARK).enumerate() {
            let is_between_marks = index % 2 == 1;
            if is_between_marks
                && let Ok(number) = text.parse::<usize>()
                && let Some(formula) = self.0.get(number)
            {
                pieces.push(Piece::Formula(*formula));
            } else {
                pieces.push(Piece::Text(text));
            }
        }
        pieces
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
    let Delimiters { opener, closer, is_block } = DELIMITERS.into_iter().find(|pair| text.starts_with(pair.opener))?;
    let rest = &text[opener.len()..text.floor_char_boundary(MAX_FORMULA_BYTES)];
    let is_escaped = |at: usize| (at - rest[..at].trim_end_matches('\\').len()) % 2 == 1;
    let (end, _) = rest.match_indices(closer).find(|&(at, _)| !is_escaped(at))?;
    let latex = &rest[..end];
    // Between two prices, the second dollar sign has a space before it or a digit after it.
    let is_prices = opener == "$"
        && (latex.trim() != latex
            || latex.contains('\n')
            || rest[end + 1..].starts_with(|next: char| next.is_ascii_alphanumeric()));
    let spans_paragraphs = !is_block && latex.contains("\n\n");
    if is_prices || spans_paragraphs || latex.trim().is_empty() {
        return None;
    }
    Some(Formula { source: &text[..opener.len() + end + closer.len()], latex, is_block })
}
