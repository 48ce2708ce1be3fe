//! Tokens to a test. `not` binds tightest, then `and`, then `or`.

use std::ops::Range;

use super::fields::{Field, Fields, Flag, Number, nearest};
use super::lex::{Kind, Token, number, quote_text};
use super::{Filter, FilterError, Operator, Test};
use crate::run::{Prompt, Run, Split, excerpt};

const MAX_DEPTH: usize = 32;
const MAX_TOKENS: usize = 512;

type Parsed<T = Test> = Result<T, FilterError>;

struct Parser<'a> {
    rest: &'a [Token],
    end_bytes: usize,
    run: &'a Run,
    fields: Fields<'a>,
    needles: Vec<String>,
}

pub fn filter(tokens: &[Token], run: &Run) -> Parsed<Filter> {
    if let Some(excess) = tokens.get(MAX_TOKENS) {
        return fail(&excess.range_bytes, format!("A filter may have {MAX_TOKENS} words and signs at most."));
    }
    let end_bytes = tokens.last().map_or(0, |token| token.range_bytes.end);
    let mut parser = Parser { rest: tokens, end_bytes, run, fields: Fields::of(run), needles: Vec::new() };
    let test = parser.any(0)?;
    match parser.rest.first() {
        None => Ok(Filter { test, needles: parser.needles }),
        Some(Token { kind: Kind::Close, .. }) => parser.fail_here("This parenthesis was never opened."),
        Some(_) => parser.fail_here("Join two conditions with “and” or “or”."),
    }
}

/// Whether tokens that do not parse were meant to, so that an error helps more than a search would.
pub fn looks_like_expression(tokens: &[Token], run: &Run) -> bool {
    let fields = Fields::of(run);
    let starts = (0..tokens.len().min(MAX_TOKENS)).filter(|&at| at == 0 || tokens[at - 1].kind.precedes_a_condition());
    starts.into_iter().any(|start| {
        let mut rest = &tokens[start..];
        let is_first = tokens[..start].iter().all(|token| matches!(token.kind, Kind::Open | Kind::Not));
        let Some((name, _)) = take_name(&mut rest) else { return false };
        let kinds: Vec<&Kind> = rest.iter().take(2).map(|token| &token.kind).collect();
        match (&tokens[start].kind, &kinds[..]) {
            (_, [Kind::Operator(_), ..]) if fields.find(&name).is_some() => true,
            (_, [Kind::Operator(operator), Kind::Word(value)]) if number(value).is_some() => {
                // Sums such as "x > 3" and "total = 12" are what answers are full of.
                let is_name = name.len() > 2 && name.chars().all(|c| c.is_alphabetic() || "_/.".contains(c));
                fields.nearest(&name).is_some() || (is_first && is_name && *operator != Operator::Equal)
            }
            (Kind::Text(_), [Kind::And | Kind::Or] | [Kind::And | Kind::Or, Kind::Unclosed(_) | Kind::Text(_)]) => {
                is_first
            }
            _ => false,
        }
    })
}

/// One quoted name, or as many bare words as follow each other.
pub fn take_name(rest: &mut &[Token]) -> Option<(String, Range<usize>)> {
    let count = rest.iter().take_while(|token| matches!(token.kind, Kind::Word(_))).count().max(1);
    let words = rest.get(..count)?.iter().map(|token| token.kind.spelling()).collect::<Option<Vec<_>>>()?;
    let name = (words.join(" "), rest[0].range_bytes.start..rest[count - 1].range_bytes.end);
    *rest = &rest[count..];
    Some(name)
}

fn fail<T>(range_bytes: &Range<usize>, message: impl Into<String>) -> Parsed<T> {
    Err(FilterError { range_bytes: range_bytes.clone(), message: message.into() })
}

fn negated_if(is_negated: bool, test: Test) -> Test {
    if is_negated { Test::Not(Box::new(test)) } else { test }
}

impl<'a> Parser<'a> {
    fn fail_here<T>(&self, message: &str) -> Parsed<T> {
        match self.rest.first() {
            Some(Token { kind: Kind::Unclosed(_), range_bytes }) => fail(range_bytes, "This quote is never closed."),
            Some(token) => fail(&token.range_bytes, message),
            None => fail(&(self.end_bytes..self.end_bytes), message),
        }
    }

    fn take(&mut self, kind: &Kind) -> Option<&'a Token> {
        self.rest.first().filter(|token| token.kind == *kind).and_then(|_| self.rest.split_off_first())
    }

    fn take_operator(&mut self) -> Option<Operator> {
        let Kind::Operator(operator) = self.rest.first()?.kind else { return None };
        self.rest = &self.rest[1..];
        Some(operator)
    }

    fn any(&mut self, depth: usize) -> Parsed {
        self.joined(&Kind::Or, Test::Any, &|parser| parser.joined(&Kind::And, Test::All, &|parser| parser.one(depth)))
    }

    fn joined(&mut self, by: &Kind, join: fn(Vec<Test>) -> Test, each: &dyn Fn(&mut Self) -> Parsed) -> Parsed {
        let first = each(self)?;
        let mut others = Vec::new();
        while self.take(by).is_some() {
            others.push(each(self)?);
        }
        Ok(if others.is_empty() { first } else { join(std::iter::once(first).chain(others).collect()) })
    }

    fn one(&mut self, depth: usize) -> Parsed {
        if depth > MAX_DEPTH {
            return self.fail_here(&format!("A filter may nest {MAX_DEPTH} levels deep at most."));
        }
        if self.take(&Kind::Not).is_some() {
            return Ok(Test::Not(Box::new(self.one(depth + 1)?)));
        }
        let Some(open) = self.take(&Kind::Open) else { return self.condition() };
        let test = self.any(depth + 1)?;
        match self.take(&Kind::Close) {
            Some(_) => Ok(test),
            None if self.rest.is_empty() => fail(&open.range_bytes, "This parenthesis is never closed."),
            None => self.fail_here("Join two conditions with “and” or “or”."),
        }
    }

    fn condition(&mut self) -> Parsed {
        let first = self.rest.first().map(|token| &token.kind);
        let Some((name, range)) = take_name(&mut self.rest) else {
            return self.fail_here("A condition is missing here, such as reward > 0.5 or \"some text\".");
        };
        match (first, self.take_operator(), number(&name)) {
            (Some(Kind::Text(_)), None, _) if name.is_empty() => fail(&range, "There is no text between these quotes."),
            (Some(Kind::Text(_)), None, _) => Ok(self.needle(name)),
            (Some(Kind::Word(_)), Some(operator), Some(bound)) => self.range(bound, operator),
            (_, Some(operator), _) => self.comparison(self.field(&name, &range)?, operator),
            (_, None, _) => match self.fields.find(&name) {
                Some(Field::Flag(flag)) => Ok(Test::Flag(*flag)),
                Some(_) => fail(&range, format!("Compare {name} with something, using <, <=, =, !=, >= or >.")),
                None => {
                    fail(&range, format!("To search for text, put it in quotes: {}.", quote_text(&excerpt(&name, 40))))
                }
            },
        }
    }

    fn needle(&mut self, text: String) -> Test {
        let known = self.needles.iter().position(|needle| *needle == text);
        Test::Needle(known.unwrap_or_else(|| {
            self.needles.push(text);
            self.needles.len() - 1
        }))
    }

    fn field(&self, name: &str, range: &Range<usize>) -> Parsed<Field> {
        self.fields.find(name).cloned().map_or_else(
            || {
                let hint = self.fields.nearest(name).map(|name| format!(" Did you mean {name}?")).unwrap_or_default();
                fail(range, format!("This run has no component, metric or tag named “{}”.{hint}", excerpt(name, 40)))
            },
            Ok,
        )
    }

    /// What follows `0.2 <`, in `0.2 < reward` or `0.2 < reward < 0.8`.
    fn range(&mut self, bound: f64, operator: Operator) -> Parsed {
        let Some((name, range)) = take_name(&mut self.rest) else { return self.fail_here("A name is missing here.") };
        let Field::Number(field) = self.field(&name, &range)? else {
            return fail(&range, format!("Write {name} first, and then what it is compared with."));
        };
        let first = Test::Compare(field, operator.mirrored(), bound);
        match self.take_operator() {
            Some(operator) => Ok(Test::All(vec![first, self.comparison(Field::Number(field), operator)?])),
            None => Ok(first),
        }
    }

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
            Field::Number(field) if is_null => Ok(negated_if(is_unequal, Test::Missing(field))),
            Field::Number(field) => self.numeric(field, operator, text, range),
            Field::Tag(name) if is_null => Ok(self.prompts(&|prompt| prompt.tag(&name).is_some() == is_unequal)),
            Field::Tag(name) if is_ordering => {
                let Some(bound) = number(text) else { return fail(range, "Compare a tag's text with = or !=.") };
                let value = |prompt: &Prompt| number(prompt.tag(&name)?);
                Ok(self.prompts(&|prompt| value(prompt).is_some_and(|value| operator.holds(value, bound))))
            }
            _ if is_ordering => fail(range, "This is no number: compare it with = or !=."),
            Field::Tag(name) => self.equality(&|prompt| prompt.tag(&name), text, is_unequal, range),
            Field::PromptId => self.equality(&|prompt| Some(&prompt.id), text, is_unequal, range),
            Field::Split => match Split::named(text) {
                Some(split) => Ok(negated_if(is_unequal, Test::Flag(Flag::In(split)))),
                None => fail(range, "A split is train or eval."),
            },
            Field::Flag(flag) => match text.to_ascii_lowercase().as_str() {
                "true" | "yes" | "1" => Ok(negated_if(is_unequal, Test::Flag(flag))),
                "false" | "no" | "0" | "null" => Ok(negated_if(!is_unequal, Test::Flag(flag))),
                _ => fail(range, "Write true or false here."),
            },
        }
    }

    fn numeric(&self, field: Number, operator: Operator, text: &str, range: &Range<usize>) -> Parsed {
        match (number(text), self.fields.find(text)) {
            (Some(bound), _) => Ok(Test::Compare(field, operator, bound)),
            (None, Some(Field::Number(other))) => Ok(Test::CompareFields(field, operator, *other)),
            _ => fail(range, format!("“{}” is not a number. Write one like 0.5.", excerpt(text, 40))),
        }
    }

    fn prompts(&self, test: &dyn Fn(&Prompt) -> bool) -> Test {
        Test::Prompts(self.run.prompts.iter().map(|(_, prompt)| test(prompt)).collect())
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
            let near = nearest(typed, values().take(10_000)).and_then(|at| values().nth(at));
            let hint = near.map(|value| format!(" Did you mean {}?", quote_text(value))).unwrap_or_default();
            return fail(range, format!("No prompt has the value “{}”.{hint}", excerpt(typed, 40)));
        };
        Ok(self.prompts(&|prompt| value_of(prompt).is_some_and(|value| (value == wanted) != is_unequal)))
    }
}
