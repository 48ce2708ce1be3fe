//! Arithmetic over a rollout's numbers, such as `0.6 * correct - length / 200`.
//!
//! A name may hold signs, as `tools/calls` does, so bare words are cut up against the run's own names, longest first.

use std::ops::Range;

use super::Predicate;
use super::fields::{Field, NumericField};
use super::lex::{Kind, Token, number, outside_parentheses};
use super::parse::{MAX_DEPTH, Parsed, Parser, fail};

#[derive(Debug, Clone, PartialEq)]
pub enum Formula {
    Number(f64),
    Field(NumericField),
    /// 1 where it holds, and 0 elsewhere.
    Condition(Box<Predicate>),
    Abs(Box<Formula>),
    /// Over the rollout's group.
    GroupMean(Box<Formula>),
    Combined(Operation, Box<[Formula; 2]>),
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Operation {
    Add,
    Subtract,
    Multiply,
    Divide,
    Min,
    Max,
}

impl Operation {
    /// A missing number is NaN, and so is whatever is made of one or cannot be computed.
    pub fn apply(self, left: f64, right: f64) -> f64 {
        let value = match self {
            _ if left.is_nan() || right.is_nan() => f64::NAN,
            Self::Add => left + right,
            Self::Subtract => left - right,
            Self::Multiply => left * right,
            Self::Divide => left / right,
            Self::Min => left.min(right),
            Self::Max => left.max(right),
        };
        if value.is_finite() { value } else { f64::NAN }
    }

    fn of(self, left: Formula, right: Formula) -> Formula {
        Formula::Combined(self, Box::new([left, right]))
    }
}

impl Formula {
    pub fn is_constant(&self) -> bool {
        match self {
            Self::Number(_) => true,
            Self::Field(_) | Self::Condition(_) => false,
            Self::Abs(operand) | Self::GroupMean(operand) => operand.is_constant(),
            Self::Combined(_, operands) => operands.iter().all(Self::is_constant),
        }
    }
}

pub const SIGNS: [char; 7] = ['+', '-', '−', '*', '×', '/', ','];
/// A chain of operations is a tree as deep as it is long.
const MAX_TERMS: usize = 512;

#[derive(Debug, Clone, PartialEq)]
enum Term {
    Value(Formula),
    Operation(Operation),
    Function(Function),
    Open,
    Close,
    Comma,
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Function {
    Abs,
    GroupMean,
    OfSeveral(Operation),
}

/// A term, with its place in the text.
type Placed = (Term, Range<usize>);

impl<'a> Parser<'a> {
    /// All of `tokens` as one formula. `end_bytes` is where to point if something is missing.
    pub(super) fn formula(&mut self, tokens: &'a [Token], end_bytes: usize, depth: usize) -> Parsed<Formula> {
        let terms = self.terms(tokens, depth)?;
        if let Some((_, range)) = terms.get(MAX_TERMS) {
            return fail(range, format!("A formula may have {MAX_TERMS} numbers, names and signs at most."));
        }
        let mut reader = TermReader { rest: &terms, end_bytes };
        let formula = reader.sum(depth)?;
        match reader.rest.first() {
            None => Ok(formula),
            Some((Term::Close, range)) => fail(range, "This parenthesis was never opened."),
            Some((_, range)) => fail(range, "Put +, -, * or / before this."),
        }
    }

    fn terms(&mut self, mut tokens: &'a [Token], depth: usize) -> Parsed<Vec<Placed>> {
        let mut terms = Vec::new();
        while let Some(Token { kind, range_bytes: range }) = tokens.first() {
            let mut taken = 1;
            match kind {
                Kind::Word(_) => {
                    taken = tokens.iter().take_while(|token| matches!(token.kind, Kind::Word(_))).count();
                    self.cut_words(range.start..tokens[taken - 1].range_bytes.end, &mut terms)?;
                }
                Kind::Name(name) => terms.push((Term::Value(self.named_value(name, range)?), range.clone())),
                Kind::Text(text) if !text.is_empty() => {
                    terms.push((Term::Value(Formula::Condition(Box::new(self.needle(text.clone())))), range.clone()));
                }
                Kind::Open if let Some(inner) = condition_in_parentheses(tokens) => {
                    taken = inner.len() + 2;
                    let condition = self.whole_condition(inner, tokens[taken - 1].range_bytes.start, depth + 1)?;
                    terms.push((Term::Value(Formula::Condition(Box::new(condition))), range.clone()));
                }
                Kind::Open => terms.push((Term::Open, range.clone())),
                Kind::Close => terms.push((Term::Close, range.clone())),
                Kind::Text(_) => return fail(range, "There is no text between these quotes."),
                Kind::Unclosed(_) => return fail(range, "This quote is never closed."),
                _ => return fail(range, "Within a formula, put a condition in parentheses: it is then 1 or 0."),
            }
            tokens = &tokens[taken..];
        }
        Ok(terms)
    }

    fn cut_words(&mut self, Range { mut start, end }: Range<usize>, terms: &mut Vec<Placed>) -> Parsed<()> {
        while let Some(first) = self.text[start..end].chars().next() {
            let rest = &self.text[start..end];
            let bare_len = rest.find(|next: char| next.is_whitespace() || SIGNS.contains(&next)).unwrap_or(rest.len());
            let is_called = self.text[start + bare_len..].trim_start().starts_with('(');
            let (term, len_bytes) = match (first, rest[..bare_len].to_ascii_lowercase().as_str()) {
                _ if first.is_whitespace() => {
                    start += first.len_utf8();
                    continue;
                }
                ('+', _) => (Term::Operation(Operation::Add), 1),
                ('-' | '−', _) => (Term::Operation(Operation::Subtract), first.len_utf8()),
                ('*' | '×', _) => (Term::Operation(Operation::Multiply), first.len_utf8()),
                ('/', _) => (Term::Operation(Operation::Divide), 1),
                (',', _) => (Term::Comma, 1),
                (_, "min") if is_called => (Term::Function(Function::OfSeveral(Operation::Min)), bare_len),
                (_, "max") if is_called => (Term::Function(Function::OfSeveral(Operation::Max)), bare_len),
                (_, "abs") if is_called => (Term::Function(Function::Abs), bare_len),
                (_, "group_mean") if is_called => (Term::Function(Function::GroupMean), bare_len),
                _ if let Some((value, len_bytes)) = number_at_start(rest) => {
                    (Term::Value(Formula::Number(value)), len_bytes)
                }
                _ => {
                    let len_bytes = self.fields.longest_name_at_start(rest, &SIGNS).unwrap_or(bare_len);
                    (Term::Value(self.named_value(&rest[..len_bytes], &(start..start + len_bytes))?), len_bytes)
                }
            };
            terms.push((term, start..start + len_bytes));
            start += len_bytes;
        }
        Ok(())
    }

    fn named_value(&mut self, name: &str, range: &Range<usize>) -> Parsed<Formula> {
        match self.field(name, range)? {
            Field::Number(field) | Field::Switch(field) => Ok(Formula::Field(field)),
            Field::Flag(flag) => Ok(Formula::Condition(Box::new(Predicate::Flag(flag)))),
            _ => fail(range, "This is no number. Compare it within parentheses, which gives 1 or 0."),
        }
    }
}

/// What stands in the parentheses that `tokens` begin with, if that is a condition and no arithmetic.
fn condition_in_parentheses(tokens: &[Token]) -> Option<&[Token]> {
    let (close, _) = outside_parentheses(&tokens[1..]).find(|(_, kind)| **kind == Kind::Close)?;
    let inner = &tokens[1..=close];
    let is_logic = |kind: &Kind| matches!(kind, Kind::Operator(_) | Kind::And | Kind::Or | Kind::Not);
    outside_parentheses(inner).any(|(_, kind)| is_logic(kind)).then_some(inner)
}

/// Its exponent may have a sign of its own.
fn number_at_start(text: &str) -> Option<(f64, usize)> {
    let ends = text.match_indices(|next: char| next.is_whitespace() || SIGNS.contains(&next)).map(|(at, _)| at);
    ends.chain([text.len()]).take(2).find_map(|end| Some((number(&text[..end])?, end)))
}

struct TermReader<'t> {
    rest: &'t [Placed],
    end_bytes: usize,
}

impl TermReader<'_> {
    fn take(&mut self, wanted: &Term) -> bool {
        self.rest.first().is_some_and(|(term, _)| term == wanted) && self.rest.split_off_first().is_some()
    }

    fn take_operation(&mut self, wanted: [Operation; 2]) -> Option<Operation> {
        wanted.into_iter().find(|&operation| self.take(&Term::Operation(operation)))
    }

    fn sum(&mut self, depth: usize) -> Parsed<Formula> {
        let mut formula = self.product(depth)?;
        while let Some(operation) = self.take_operation([Operation::Add, Operation::Subtract]) {
            formula = operation.of(formula, self.product(depth)?);
        }
        Ok(formula)
    }

    fn product(&mut self, depth: usize) -> Parsed<Formula> {
        let mut formula = self.factor(depth)?;
        while let Some(operation) = self.take_operation([Operation::Multiply, Operation::Divide]) {
            formula = operation.of(formula, self.factor(depth)?);
        }
        Ok(formula)
    }

    fn factor(&mut self, depth: usize) -> Parsed<Formula> {
        const MISSING: &str = "A number or a name is missing here.";

        let Some((term, range)) = self.rest.split_off_first() else {
            return fail(&(self.end_bytes..self.end_bytes), MISSING);
        };
        let formula = match term {
            _ if depth > MAX_DEPTH => {
                return fail(range, format!("A formula may nest {MAX_DEPTH} levels deep at most."));
            }
            Term::Value(value) => return Ok(value.clone()),
            Term::Operation(sign @ (Operation::Add | Operation::Subtract)) => {
                return Ok(sign.of(Formula::Number(0.0), self.factor(depth + 1)?));
            }
            Term::Open => self.sum(depth + 1)?,
            Term::Function(function) if self.take(&Term::Open) => self.arguments(*function, range, depth + 1)?,
            Term::Function(_) => return fail(range, "Put a condition among its values in parentheses of its own."),
            _ => return fail(range, MISSING),
        };
        match self.rest.split_off_first() {
            Some((Term::Close, _)) => Ok(formula),
            Some((_, range)) => fail(range, "Put +, -, * or / before this."),
            None => fail(range, "This parenthesis is never closed."),
        }
    }

    fn arguments(&mut self, function: Function, name: &Range<usize>, depth: usize) -> Parsed<Formula> {
        let mut formula = self.sum(depth)?;
        let operation = match function {
            Function::Abs => return Ok(Formula::Abs(Box::new(formula))),
            Function::GroupMean => return Ok(Formula::GroupMean(Box::new(formula))),
            Function::OfSeveral(operation) => operation,
        };
        if !matches!(self.rest.first(), Some((Term::Comma, _))) {
            return fail(name, "It takes two values or more, with commas between them.");
        }
        while self.take(&Term::Comma) {
            formula = operation.of(formula, self.sum(depth)?);
        }
        Ok(formula)
    }
}
