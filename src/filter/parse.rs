//! The text of a filter to its tests.

use super::program::{FilterId, Filters, Literal, PropertyId, Test, Type};
use crate::error::{Error, Result};
use crate::value::{Comparison, Decimal};

const DEEPEST: usize = 128;

impl Filters {
    /// Compiles one more filter. An error's offset counts into `text`.
    pub fn add(
        &mut self,
        text: &str,
        resolve: &dyn Fn(&str) -> Result<PropertyId>,
    ) -> Result<FilterId> {
        self.add_noting(text, resolve, &mut |_, _| ())
    }

    /// Also tells `note` the text of each single test, in order, and whether that has a `not` in it.
    pub(super) fn add_noting(
        &mut self,
        text: &str,
        resolve: &dyn Fn(&str) -> Result<PropertyId>,
        note: &mut dyn FnMut(&str, bool),
    ) -> Result<FilterId> {
        let id = self.tests.len() as FilterId;
        let mut parser = Parser { filters: self, resolve, note, text, at: 0, depth: 0 };
        parser.any()?;
        if parser.rest().is_empty() {
            Ok(id)
        } else {
            Err(parser.expected("`and`, `or` or the end"))
        }
    }
}

struct Parser<'a> {
    filters: &'a mut Filters,
    resolve: &'a dyn Fn(&str) -> Result<PropertyId>,
    note: &'a mut dyn FnMut(&str, bool),
    text: &'a str,
    at: usize,
    depth: usize,
}

impl<'a> Parser<'a> {
    /// Steps over white space, and returns what follows.
    fn rest(&mut self) -> &'a str {
        let rest = self.text[self.at..].trim_start();
        self.at = self.text.len() - rest.len();
        rest
    }

    /// The name, keyword or number that comes next.
    fn word(&mut self) -> &'a str {
        let rest = self.rest();
        &rest[..rest
            .find(|c: char| c.is_whitespace() || "()=!<>,\"'&|".contains(c))
            .unwrap_or(rest.len())]
    }

    fn fail(&self, message: impl Into<String>) -> Error {
        Error::usage(message).at(self.at as u64)
    }

    fn expected(&mut self, what: &str) -> Error {
        let (word, rest) = (self.word(), self.rest());
        match rest.chars().next() {
            None => self.fail(format!("expected {what}, but the filter ends")),
            Some(c) if word.is_empty() => self.fail(format!("expected {what}, found `{c}`")),
            Some(_) => self.fail(format!("expected {what}, found `{word}`")),
        }
    }

    fn symbol(&mut self, symbol: &str) -> bool {
        let found = self.rest().starts_with(symbol);
        self.at += if found { symbol.len() } else { 0 };
        found
    }

    fn expect(&mut self, symbol: &str, what: &str) -> Result<()> {
        if self.symbol(symbol) { Ok(()) } else { Err(self.expected(what)) }
    }

    fn keyword(&mut self, keyword: &str) -> bool {
        let found = self.word().eq_ignore_ascii_case(keyword);
        self.at += if found { keyword.len() } else { 0 };
        found
    }

    /// Puts a connective before the tests from `start` on.
    fn wrap(&mut self, start: usize, connective: fn(u32) -> Test) {
        let length = self.filters.tests.len() - start + 1;
        self.filters.tests.insert(start, connective(length as u32));
    }

    fn list(
        &mut self,
        keyword: &str,
        connective: fn(u32) -> Test,
        operand: fn(&mut Self) -> Result<()>,
    ) -> Result<()> {
        let (start, mut operands) = (self.filters.tests.len(), 0);
        while operands == 0 || self.keyword(keyword) {
            operand(self)?;
            operands += 1;
        }
        if operands > 1 {
            self.wrap(start, connective);
        }
        Ok(())
    }

    fn any(&mut self) -> Result<()> {
        self.list(
            "or",
            |length| Test::Any { length },
            |parser| parser.list("and", |length| Test::All { length }, Self::unary),
        )
    }

    fn unary(&mut self) -> Result<()> {
        self.depth += 1;
        if self.depth > DEEPEST {
            return Err(self.fail(format!("the filter nests more than {DEEPEST} deep")));
        }
        let start = self.filters.tests.len();
        if self.symbol("(") {
            self.any()?;
            self.expect(")", "`and`, `or` or `)`")?;
        } else if !self.is_at_property() && self.keyword("not") {
            self.unary()?;
            self.wrap(start, |length| Test::Not { length });
        } else {
            self.test()?;
        }
        self.depth -= 1;
        Ok(())
    }

    /// Whether the next word is compared with something, and so is no keyword.
    fn is_at_property(&mut self) -> bool {
        let word = self.word();
        self.rest()[word.len()..].trim_start().starts_with(['=', '!', '<', '>'])
            && (self.resolve)(word).is_ok()
    }

    fn test(&mut self) -> Result<()> {
        let (start, may_be_keyword) = (self.filters.tests.len(), !self.is_at_property());
        let (mut is_negated, at) = (false, self.at);
        let test = if may_be_keyword && self.keyword("exists") {
            let is_wrapped = self.symbol("(");
            let property = self.property()?;
            if is_wrapped {
                self.expect(")", "`)`")?;
            }
            Test::Exists(property)
        } else if may_be_keyword && let Some(literal) = self.literal()? {
            let spelling = self.text[at..self.at].trim();
            match self.comparison()? {
                Some(comparison) => {
                    let property = self.property()?;
                    let literal = self.filters.suited(literal, spelling, property, comparison);
                    Test::Compare(
                        property,
                        comparison.mirrored(),
                        literal.map_err(|error| error.at(at as u64))?,
                    )
                }
                None if literal.of_type == Type::Boolean => {
                    Test::Constant(self.filters.spellings.ends_with(b"1"))
                }
                None => return Err(self.expected("a comparison")),
            }
        } else {
            let property = self.property()?;
            match self.comparison()? {
                Some(comparison) => {
                    Test::Compare(property, comparison, self.operand(property, comparison)?)
                }
                None => {
                    is_negated = self.keyword("not");
                    Test::In(property, self.members(property)?)
                }
            }
        };
        self.filters.tests.push(test);
        (self.note)(self.text[at..self.at].trim(), is_negated);
        if is_negated {
            self.wrap(start, |length| Test::Not { length });
        }
        Ok(())
    }

    fn property(&mut self) -> Result<PropertyId> {
        let name = self.word();
        if name.is_empty() {
            return Err(self.expected("a property's name"));
        }
        let property = (self.resolve)(name).map_err(|error| error.at(self.at as u64))?;
        self.at += name.len();
        Ok(property)
    }

    fn comparison(&mut self) -> Result<Option<Comparison>> {
        use Comparison::*;
        let known = [
            ("==", Equal),
            ("!=", NotEqual),
            ("<=", LessOrEqual),
            (">=", GreaterOrEqual),
            ("<", Less),
            (">", Greater),
        ];
        if self.rest().starts_with("<>")
            || self.rest().starts_with('=') && !self.rest().starts_with("==")
        {
            return Err(self.fail("a filter compares with `==` and `!=`"));
        }
        Ok(known
            .into_iter()
            .find(|(symbol, _)| self.symbol(symbol))
            .map(|(_, comparison)| comparison))
    }

    fn members(&mut self, property: PropertyId) -> Result<std::ops::Range<u32>> {
        if !self.keyword("in") {
            return Err(self.expected("a comparison or `in`"));
        }
        self.expect("(", "`(` and a list of values")?;
        let mut members = vec![self.operand(property, Comparison::Equal)?];
        while self.symbol(",") {
            self.rest();
            let (at, member) = (self.at, self.operand(property, Comparison::Equal)?);
            if member.of_type != members[0].of_type {
                return Err(Error::usage("the values of one list must be all text or all numbers")
                    .at(at as u64));
            }
            members.push(member);
        }
        self.expect(")", "`,` or `)`")?;
        members.sort_by_key(|member| self.filters.value(*member));
        let start = self.filters.members.len() as u32;
        self.filters.members.append(&mut members);
        Ok(start..self.filters.members.len() as u32)
    }

    /// A literal that `property` is compared with.
    fn operand(&mut self, property: PropertyId, comparison: Comparison) -> Result<Literal> {
        self.rest();
        let (at, literal) = (self.at, self.required_literal()?);
        self.filters
            .suited(literal, self.text[at..self.at].trim(), property, comparison)
            .map_err(|error| error.at(at as u64))
    }

    fn required_literal(&mut self) -> Result<Literal> {
        self.literal()?.ok_or_else(|| match self.word() {
            "" => self.expected("a number or quoted text"),
            word => self
                .expected("a number or quoted text")
                .with_help(format!("text needs quotes: \"{word}\"")),
        })
    }

    fn literal(&mut self) -> Result<Option<Literal>> {
        let (word, start) = (self.word(), self.filters.spellings.len() as u32);
        let (of_type, spelling) = if let Some(quote @ ('"' | '\'')) = self.rest().chars().next() {
            (Type::Text, self.quoted(quote)?.into_bytes())
        } else if self.keyword("true") || self.keyword("false") {
            (Type::Boolean, vec![b'0' + u8::from(word.len() == "true".len())])
        } else if let Some(number) = Decimal::parse(word.as_bytes()) {
            self.at += word.len();
            (Type::Number, number.pack())
        } else {
            return Ok(None);
        };
        self.filters.spellings.extend_from_slice(&spelling);
        Ok(Some(Literal { of_type, start, end: self.filters.spellings.len() as u32 }))
    }

    /// A backslash escapes the quote and itself, and is otherwise a backslash.
    fn quoted(&mut self, quote: char) -> Result<String> {
        let mut text = String::new();
        let mut chars = self.rest().char_indices().skip(1).peekable();
        while let Some((at, c)) = chars.next() {
            if c == quote {
                self.at += at + 1;
                return Ok(text);
            }
            text.push(
                chars
                    .next_if(|(_, next)| c == '\\' && [quote, '\\'].contains(next))
                    .map_or(c, |(_, next)| next),
            );
        }
        Err(self.fail("this quote is never closed"))
    }
}
