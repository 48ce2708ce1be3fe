//! A recursive-descent parser from tokens to a predicate. `not` binds tightest, then `and`, then `or`.
//!
//! No expression crate serves: names are a run's own and may be several bare words, each error points at its bytes
//! and suggests a name, and text that is no expression has to fall back to a plain search.

use std::ops::Range;

use super::fields::{Field, Fields, Flag, NumericField, nearest};
use super::formula::{Formula, SIGNS};
use super::lex::{Kind, Token, number, outside_parentheses, quote_text};
use super::{Filter, FilterError, Needs, Operator, Predicate, Score};
use crate::run::marks::Judgement;
use crate::run::{Prompt, Run, Split, excerpt};

pub(super) const MAX_DEPTH: usize = 32;
const MAX_TOKENS: usize = 512;
/// Of what was typed, when an error quotes it.
const MAX_QUOTED_CHARS: usize = 40;
const MAX_VALUES_SEARCHED_FOR_TYPO: usize = 10_000;

pub(super) type Parsed<T = Predicate> = Result<T, FilterError>;

pub(super) struct Parser<'a> {
    pub text: &'a str,
    pub fields: Fields<'a>,
    rest: &'a [Token],
    end_bytes: usize,
    run: &'a Run,
    needs: Needs,
}

pub fn filter(text: &str, tokens: &[Token], run: &Run) -> Parsed<Filter> {
    let mut parser = Parser::new(text, tokens, run)?;
    let predicate = parser.whole_condition(tokens, parser.end_bytes, 0)?;
    Ok(Filter { predicate, needs: parser.needs })
}

pub fn score(text: &str, tokens: &[Token], run: &Run) -> Parsed<Score> {
    let mut parser = Parser::new(text, tokens, run)?;
    let formula = if outside_parentheses(tokens).any(|(_, kind)| matches!(kind, Kind::Operator(_))) {
        Formula::Condition(Box::new(parser.whole_condition(tokens, parser.end_bytes, 0)?))
    } else {
        parser.formula(tokens, parser.end_bytes, 0)?
    };
    Ok(Score { formula, needs: parser.needs })
}

/// Whether tokens that do not parse were meant to, so that an error helps more than a search would.
pub fn looks_like_expression(text: &str, tokens: &[Token], run: &Run) -> bool {
    let fields = Fields::of(run);
    for start in 0..tokens.len().min(MAX_TOKENS) {
        let (before, rest) = tokens.split_at(start);
        if before.last().is_none_or(|token| token.kind.precedes_a_condition()) {
            let is_first = before.iter().all(|token| matches!(token.kind, Kind::Open | Kind::Not));
            if looks_like_condition(rest, is_first, &fields) {
                return true;
            }
        }
    }
    let words = tokens.iter().take(MAX_TOKENS).filter_map(|token| token.kind.spelling());
    let names_a_number =
        words.flat_map(|word| word.split(SIGNS)).any(|name| matches!(fields.find(name), Some(Field::Number(_))));
    let compares = tokens.iter().any(|token| matches!(token.kind, Kind::Operator(_)));
    let is_arithmetic = text.contains(['+', '*', '×']) || text.contains(" - ") || text.contains(" / ");
    names_a_number && is_arithmetic && (compares || score(text, tokens, run).is_ok())
}

/// Whether `tokens` begin as a condition does. `is_first` says that no other condition comes before it.
fn looks_like_condition(tokens: &[Token], is_first: bool, fields: &Fields) -> bool {
    let mut rest = tokens;
    let Some(Name { text: name, .. }) = take_name(&mut rest) else { return false };
    let following: Vec<&Kind> = rest.iter().take(2).map(|token| &token.kind).collect();
    match &following[..] {
        [Kind::Operator(_), ..] if fields.find(&name).is_some() => true,
        [Kind::Operator(operator), Kind::Word(value)] if number(value).is_some() => {
            // Answers are full of sums such as "x > 3" and "total = 12", and those must stay searches.
            let is_name = name.len() > 2 && name.chars().all(|c| c.is_alphabetic() || "_/.".contains(c));
            fields.nearest(&name).is_some() || (is_first && is_name && *operator != Operator::Equal)
        }
        [Kind::And | Kind::Or] | [Kind::And | Kind::Or, Kind::Unclosed(_) | Kind::Text(_)] => {
            is_first && matches!(tokens[0].kind, Kind::Text(_))
        }
        _ => false,
    }
}

pub struct Name {
    pub text: String,
    range_bytes: Range<usize>,
}

/// One quoted name, or as many bare words as follow each other.
pub fn take_name(rest: &mut &[Token]) -> Option<Name> {
    let count = rest.iter().take_while(|token| matches!(token.kind, Kind::Word(_))).count().max(1);
    let (taken, after) = rest.split_at_checked(count)?;
    let words: Vec<&str> = taken.iter().map(|token| token.kind.spelling()).collect::<Option<_>>()?;
    *rest = after;
    Some(Name { text: words.join(" "), range_bytes: taken[0].range_bytes.start..taken[count - 1].range_bytes.end })
}

pub(super) fn fail<T>(range_bytes: &Range<usize>, message: impl Into<String>) -> Parsed<T> {
    Err(FilterError { range_bytes: range_bytes.clone(), message: message.into() })
}

fn truth(text: &str, range: &Range<usize>) -> Parsed<bool> {
    match text.to_ascii_lowercase().as_str() {
        "true" | "yes" | "1" => Ok(true),
        "false" | "no" | "0" | "null" => Ok(false),
        _ => fail(range, "Write true or false here."),
    }
}

fn negated_if(is_negated: bool, predicate: Predicate) -> Predicate {
    if is_negated { Predicate::Not(Box::new(predicate)) } else { predicate }
}

impl<'a> Parser<'a> {
    fn new(text: &'a str, tokens: &'a [Token], run: &'a Run) -> Parsed<Self> {
        if let Some(excess) = tokens.get(MAX_TOKENS) {
            return fail(&excess.range_bytes, format!("A filter may have {MAX_TOKENS} words and signs at most."));
        }
        let end_bytes = tokens.last().map_or(0, |token| token.range_bytes.end);
        Ok(Self { text, rest: tokens, end_bytes, run, fields: Fields::of(run), needs: Needs::default() })
    }

    /// All of `tokens` as one condition. The parser then goes on from where it was.
    pub(super) fn whole_condition(&mut self, tokens: &'a [Token], end_bytes: usize, depth: usize) -> Parsed {
        let outer = (self.rest, self.end_bytes);
        (self.rest, self.end_bytes) = (tokens, end_bytes);
        let predicate = self.disjunction(depth)?;
        match self.rest.first() {
            None => {
                (self.rest, self.end_bytes) = outer;
                Ok(predicate)
            }
            Some(Token { kind: Kind::Close, .. }) => self.fail_here("This parenthesis was never opened."),
            Some(_) => self.fail_here("Join two conditions with “and” or “or”."),
        }
    }

    /// The sides of the comparison that comes next, if there is arithmetic in it.
    fn sides_with_arithmetic(&self) -> Option<Vec<&'a [Token]>> {
        let mut sides = Vec::new();
        let (mut start, mut end) = (0, self.rest.len());
        for (at, kind) in outside_parentheses(self.rest) {
            match kind {
                Kind::Operator(_) => sides.push(&self.rest[std::mem::replace(&mut start, at + 1)..at]),
                Kind::And | Kind::Or | Kind::Close => {
                    end = at;
                    break;
                }
                _ => {}
            }
        }
        sides.push(&self.rest[start..end]);
        let as_name = |mut side: &[Token]| take_name(&mut side).filter(|_| side.is_empty()).map(|name| name.text);
        let first_field = as_name(sides[0]).and_then(|name| self.fields.find(&name));
        let is_about_numbers = matches!(first_field, None | Some(Field::Number(_)));
        let is_arithmetic = |side: &&[Token]| {
            let is_plain =
                as_name(side).is_some_and(|name| number(&name).is_some() || self.fields.find(&name).is_some());
            let has_sign = |token: &Token| match &token.kind {
                Kind::Word(word) => word.contains(SIGNS),
                kind => *kind == Kind::Open,
            };
            !is_plain && side.iter().any(has_sign)
        };
        // On its own, what begins with a parenthesis is a condition within it.
        let is_group = sides.len() == 1 && sides[0].first().is_some_and(|token| token.kind == Kind::Open);
        (is_about_numbers && !is_group && sides.iter().any(is_arithmetic)).then_some(sides)
    }

    /// `a < b`, or a chain such as `a < b < c`.
    fn compare_formulas(&mut self, sides: Vec<&'a [Token]>, depth: usize) -> Parsed {
        let start_bytes = self.rest[0].range_bytes.start;
        let mut comparisons = Vec::new();
        let mut left: Option<(Formula, Operator)> = None;
        for side in sides {
            self.rest = &self.rest[side.len()..];
            let end_bytes = self.rest.first().map_or(self.end_bytes, |token| token.range_bytes.start);
            let formula = self.formula(side, end_bytes, depth)?;
            if let Some((left, operator)) = left {
                if left.is_constant() && formula.is_constant() {
                    return fail(&(start_bytes..end_bytes), "This names nothing of a rollout.");
                }
                comparisons.push(Predicate::CompareFormulas(left, operator, formula.clone()));
            }
            left = self.take_operator().map(|operator| (formula, operator));
        }
        if comparisons.is_empty() {
            return self.fail_here("Compare this with something, using <, <=, =, !=, >= or >.");
        }
        Ok(Predicate::All(comparisons))
    }

    fn fail_here<T>(&self, message: &str) -> Parsed<T> {
        match self.rest.first() {
            Some(Token { kind: Kind::Unclosed(_), range_bytes }) => fail(range_bytes, "This quote is never closed."),
            Some(token) => fail(&token.range_bytes, message),
            None => fail(&(self.end_bytes..self.end_bytes), message),
        }
    }

    fn take(&mut self, kind: &Kind) -> Option<&'a Token> {
        if self.rest.first()?.kind == *kind { self.rest.split_off_first() } else { None }
    }

    fn take_operator(&mut self) -> Option<Operator> {
        let Kind::Operator(operator) = self.rest.first()?.kind else { return None };
        self.rest = &self.rest[1..];
        Some(operator)
    }

    /// `a or b or …`
    fn disjunction(&mut self, depth: usize) -> Parsed {
        let mut operands = vec![self.conjunction(depth)?];
        while self.take(&Kind::Or).is_some() {
            operands.push(self.conjunction(depth)?);
        }
        Ok(if operands.len() == 1 { operands.remove(0) } else { Predicate::Any(operands) })
    }

    /// `a and b and …`
    fn conjunction(&mut self, depth: usize) -> Parsed {
        let mut operands = vec![self.operand(depth)?];
        while self.take(&Kind::And).is_some() {
            operands.push(self.operand(depth)?);
        }
        Ok(if operands.len() == 1 { operands.remove(0) } else { Predicate::All(operands) })
    }

    /// `not a`, `(a)` or a condition.
    fn operand(&mut self, depth: usize) -> Parsed {
        if depth > MAX_DEPTH {
            return self.fail_here(&format!("A filter may nest {MAX_DEPTH} levels deep at most."));
        }
        if self.take(&Kind::Not).is_some() {
            return Ok(Predicate::Not(Box::new(self.operand(depth + 1)?)));
        }
        if let Some(sides) = self.sides_with_arithmetic() {
            return self.compare_formulas(sides, depth);
        }
        let Some(open) = self.take(&Kind::Open) else { return self.condition() };
        let predicate = self.disjunction(depth + 1)?;
        match self.take(&Kind::Close) {
            Some(_) => Ok(predicate),
            None if self.rest.is_empty() => fail(&open.range_bytes, "This parenthesis is never closed."),
            None => self.fail_here("Join two conditions with “and” or “or”."),
        }
    }

    /// A quoted text, a comparison or a bare flag.
    fn condition(&mut self) -> Parsed {
        let first = self.rest.first().map(|token| &token.kind);
        let Some(Name { text: name, range_bytes: range }) = take_name(&mut self.rest) else {
            return self.fail_here("A condition is missing here, such as reward > 0.5 or \"some text\".");
        };
        match (first, self.take_operator(), number(&name)) {
            (Some(Kind::Text(_)), None, _) if name.is_empty() => fail(&range, "There is no text between these quotes."),
            (Some(Kind::Text(_)), None, _) => Ok(self.needle(name)),
            (Some(Kind::Word(_)), Some(operator), Some(bound)) => self.bound_first(bound, operator),
            (_, Some(operator), _) => {
                let field = self.field(&name, &range)?;
                self.comparison(field, operator)
            }
            (_, None, _) => match self.use_field(&name) {
                Some(Field::Flag(flag)) => Ok(Predicate::Flag(flag)),
                Some(Field::Switch(field)) => Ok(Predicate::Compare(field, Operator::Equal, 1.0)),
                Some(_) => fail(&range, format!("Compare {name} with something, using <, <=, =, !=, >= or >.")),
                None => fail(
                    &range,
                    format!("To search for text, put it in quotes: {}.", quote_text(&excerpt(&name, MAX_QUOTED_CHARS))),
                ),
            },
        }
    }

    pub(super) fn needle(&mut self, text: String) -> Predicate {
        let needles = &mut self.needs.needles;
        if let Some(index) = needles.iter().position(|needle| *needle == text) {
            return Predicate::Needle(index);
        }
        needles.push(text);
        Predicate::Needle(needles.len() - 1)
    }

    /// Finds a field, and notes that the expression needs it.
    fn use_field(&mut self, name: &str) -> Option<Field> {
        let field = self.fields.find(name)?.clone();
        match field {
            Field::Number(number) | Field::Switch(number) => self.needs.fields.push(number),
            Field::Mark => self.needs.fields.push(NumericField::Mark),
            Field::Flag(Flag::Superseded) => self.needs.names_superseded = true,
            _ => {}
        }
        Some(field)
    }

    pub(super) fn field(&mut self, name: &str, range: &Range<usize>) -> Parsed<Field> {
        if let Some(field) = self.use_field(name) {
            return Ok(field);
        }
        let hint = self.fields.nearest(name).map(|name| format!(" Did you mean {name}?")).unwrap_or_default();
        let name = excerpt(name, MAX_QUOTED_CHARS);
        fail(range, format!("This run has no component, metric or tag named “{name}”.{hint}"))
    }

    /// What follows `0.2 <`, in `0.2 < reward` or `0.2 < reward < 0.8`.
    fn bound_first(&mut self, bound: f64, operator: Operator) -> Parsed {
        let Some(Name { text: name, range_bytes: range }) = take_name(&mut self.rest) else {
            return self.fail_here("A name is missing here.");
        };
        let Field::Number(field) = self.field(&name, &range)? else {
            return fail(&range, format!("Write {name} first, and then what it is compared with."));
        };
        let first = Predicate::Compare(field, operator.mirrored(), bound);
        match self.take_operator() {
            Some(operator) => Ok(Predicate::All(vec![first, self.comparison(Field::Number(field), operator)?])),
            None => Ok(first),
        }
    }

    /// The value that follows `field` and `operator`.
    fn comparison(&mut self, field: Field, operator: Operator) -> Parsed {
        let Some((token, text)) = self.rest.first().and_then(|token| Some((token, token.kind.spelling()?))) else {
            return self.fail_here("A value is missing here.");
        };
        self.rest = &self.rest[1..];
        let range = &token.range_bytes;
        let is_unequal = operator == Operator::Unequal;
        let is_ordering = !is_unequal && operator != Operator::Equal;
        let is_null = !is_ordering && matches!(&token.kind, Kind::Word(word) if word.eq_ignore_ascii_case("null"));
        match field {
            Field::Number(field) if is_null => Ok(negated_if(is_unequal, Predicate::Missing(field))),
            Field::Number(field) => self.numeric(field, operator, text, range),
            Field::Tag(name) if is_null => Ok(self.prompts_where(&|prompt| prompt.tag(&name).is_some() == is_unequal)),
            Field::Tag(name) if is_ordering => {
                let Some(bound) = number(text) else { return fail(range, "Compare a tag's text with = or !=.") };
                let value = |prompt: &Prompt| number(prompt.tag(&name)?);
                Ok(self.prompts_where(&|prompt| value(prompt).is_some_and(|value| operator.holds(value, bound))))
            }
            _ if is_ordering => fail(range, "This is no number: compare it with = or !=."),
            Field::Tag(name) => self.equality(&|prompt| prompt.tag(&name), text, is_unequal, range),
            Field::PromptId => self.equality(&|prompt| Some(&prompt.id), text, is_unequal, range),
            Field::Split => match Split::named(text) {
                Some(split) => Ok(negated_if(is_unequal, Predicate::Flag(Flag::In(split)))),
                None => fail(range, "A split is train or eval."),
            },
            Field::Mark if is_null => Ok(negated_if(is_unequal, Predicate::Missing(NumericField::Mark))),
            Field::Mark => match Judgement::named(text) {
                Some(mark) => Ok(Predicate::Compare(NumericField::Mark, operator, f64::from(mark == Judgement::Right))),
                None => fail(range, "A mark is right or wrong."),
            },
            Field::Flag(flag) => Ok(negated_if(truth(text, range)? == is_unequal, Predicate::Flag(flag))),
            Field::Switch(field) => Ok(Predicate::Compare(field, operator, truth(text, range)?.into())),
        }
    }

    fn numeric(&mut self, field: NumericField, operator: Operator, text: &str, range: &Range<usize>) -> Parsed {
        match (number(text), self.use_field(text)) {
            (Some(bound), _) => Ok(Predicate::Compare(field, operator, bound)),
            (None, Some(Field::Number(other))) => {
                Ok(Predicate::CompareFormulas(Formula::Field(field), operator, Formula::Field(other)))
            }
            _ => fail(range, format!("“{}” is not a number. Write one like 0.5.", excerpt(text, MAX_QUOTED_CHARS))),
        }
    }

    fn prompts_where(&self, matches: &dyn Fn(&Prompt) -> bool) -> Predicate {
        Predicate::Prompts(self.run.prompts.iter().map(|(_, prompt)| matches(prompt)).collect())
    }

    /// Letter case is ignored only where no value is spelt exactly as typed.
    fn equality(
        &self,
        value_of: &dyn Fn(&Prompt) -> Option<&str>,
        typed: &str,
        is_unequal: bool,
        range: &Range<usize>,
    ) -> Parsed {
        let values = || self.run.prompts.iter().filter_map(|(_, prompt)| value_of(prompt));
        let is_alike = |value: &&str| {
            value.eq_ignore_ascii_case(typed) || number(typed).is_some_and(|typed| number(value) == Some(typed))
        };
        let Some(wanted) = values().find(|value| *value == typed).or_else(|| values().find(is_alike)) else {
            let near = nearest(typed, values().take(MAX_VALUES_SEARCHED_FOR_TYPO)).and_then(|at| values().nth(at));
            let hint = near.map(|value| format!(" Did you mean {}?", quote_text(value))).unwrap_or_default();
            return fail(range, format!("No prompt has the value “{}”.{hint}", excerpt(typed, MAX_QUOTED_CHARS)));
        };
        Ok(self.prompts_where(&|prompt| value_of(prompt).is_some_and(|value| (value == wanted) != is_unequal)))
    }
}
