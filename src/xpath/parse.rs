//! Text to syntax tree, by recursive descent.

use super::syntax::{AXES, At, Axis, Expr, Kind, Operator, Prefix, Start, Step, Test};
use crate::error::{Error, Result};
use crate::scan::{is_name_char, is_name_start};
use crate::value::Comparison;

/// Bounds the depth of the tree, and with it all recursion over it.
const DEEPEST: usize = 128;

/// Parses XPath 1.0, and `*:name`. An error's offset counts into `text`.
pub(crate) fn parse(text: &str) -> Result<Expr> {
    let mut parser = Parser { text, at: 0, depth: 0 };
    let expr = parser.or()?;
    if parser.rest().is_empty() { Ok(expr) } else { Err(parser.expected("an operator or the end")) }
}

struct Parser<'a> {
    text: &'a str,
    at: usize,
    depth: usize,
}

type Rule<'a> = fn(&mut Parser<'a>) -> Result<Expr>;

impl<'a> Parser<'a> {
    /// Steps over white space, and returns what follows.
    fn rest(&mut self) -> &'a str {
        let rest = self.text[self.at..].trim_start_matches([' ', '\t', '\n', '\r']);
        self.at = self.text.len() - rest.len();
        rest
    }

    fn here(&mut self) -> At {
        self.rest();
        At(self.at)
    }

    fn fail(&self, message: impl Into<String>) -> Error {
        Error::usage(message).at(self.at as u64)
    }

    fn expected(&mut self, what: &str) -> Error {
        match self.rest().chars().next() {
            Some(found) => self.fail(format!("expected {what}, found `{found}`")),
            None => self.fail(format!("expected {what}, but the path ends")),
        }
    }

    /// Steps over a symbol, or over a word that is not the start of a longer name.
    fn take(&mut self, token: &str) -> bool {
        let is_word = token.starts_with(is_name_start);
        let found = self.rest().strip_prefix(token).is_some_and(|after| {
            !(is_word && after.starts_with(|c: char| is_name_char(c) && !c.is_ascii_digit()))
        });
        self.at += if found { token.len() } else { 0 };
        found
    }

    fn expect(&mut self, token: &str) -> Result<()> {
        if self.take(token) { Ok(()) } else { Err(self.expected(&format!("`{token}`"))) }
    }

    fn descend(&mut self) -> Result<()> {
        self.depth += 1;
        if self.depth > DEEPEST {
            return Err(self.fail(format!(
                "the expression has more than {DEEPEST} levels of operators, steps or brackets"
            )));
        }
        Ok(())
    }

    fn or(&mut self) -> Result<Expr> {
        self.descend()?;
        let expr =
            self.list("or", Kind::Or, |parser| parser.list("and", Kind::And, Self::equality))?;
        self.depth -= 1;
        Ok(expr)
    }

    fn list(
        &mut self,
        separator: &str,
        kind: fn(Vec<Expr>) -> Kind,
        item: Rule<'a>,
    ) -> Result<Expr> {
        let mut items = vec![item(self)?];
        while self.take(separator) {
            items.push(item(self)?);
        }
        Ok(if items.len() == 1 {
            items.remove(0)
        } else {
            Expr { at: items[0].at, kind: kind(items) }
        })
    }

    fn chain<T: Copy>(
        &mut self,
        operators: &[(&str, T)],
        kind: fn(T, Box<[Expr; 2]>) -> Kind,
        operand: Rule<'a>,
    ) -> Result<Expr> {
        let (depth, mut left) = (self.depth, operand(self)?);
        while let Some((_, operator)) = operators.iter().find(|(token, _)| self.take(token)) {
            if self.rest().starts_with('=') {
                return Err(self.fail("a path compares with `=`, not `==`"));
            }
            self.descend()?;
            left = Expr { at: left.at, kind: kind(*operator, Box::new([left, operand(self)?])) };
        }
        self.depth = depth;
        Ok(left)
    }

    fn equality(&mut self) -> Result<Expr> {
        self.chain(
            &[("=", Comparison::Equal), ("!=", Comparison::NotEqual)],
            Kind::Compare,
            Self::relation,
        )
    }

    fn relation(&mut self) -> Result<Expr> {
        use Comparison::{Greater, GreaterOrEqual, Less, LessOrEqual};
        let operators = [("<=", LessOrEqual), ("<", Less), (">=", GreaterOrEqual), (">", Greater)];
        self.chain(&operators, Kind::Compare, Self::sum)
    }

    fn sum(&mut self) -> Result<Expr> {
        self.chain(
            &[("+", Operator::Add), ("-", Operator::Subtract)],
            Kind::Arithmetic,
            Self::product,
        )
    }

    fn product(&mut self) -> Result<Expr> {
        let operators =
            [("*", Operator::Multiply), ("div", Operator::Divide), ("mod", Operator::Modulo)];
        self.chain(&operators, Kind::Arithmetic, Self::unary)
    }

    fn unary(&mut self) -> Result<Expr> {
        let at = self.here();
        if !self.take("-") {
            return self.list("|", Kind::Union, Self::path);
        }
        self.descend()?;
        let operand = self.unary()?;
        self.depth -= 1;
        Ok(Expr { kind: Kind::Negate(Box::new(operand)), at })
    }

    fn path(&mut self) -> Result<Expr> {
        let (at, depth) = (self.here(), self.depth);
        let mut steps = Vec::new();
        let start = if let Some(primary) = self.primary()? {
            let predicates = self.predicates()?;
            if predicates.is_empty() && !self.rest().starts_with('/') {
                return Ok(primary);
            }
            Start::Filtered(Box::new(primary), predicates)
        } else if self.rest().starts_with('/') {
            let after = self.rest()[1..].trim_start();
            if !after.starts_with(|c| is_name_start(c) || matches!(c, '/' | '*' | '@' | '.')) {
                self.at += 1;
            }
            Start::Root
        } else {
            steps.push(self.step()?);
            Start::Context
        };
        let is_bare_root = start == Start::Root && self.at > at.0;
        while !is_bare_root && self.rest().starts_with('/') {
            self.descend()?;
            if self.take("//") {
                steps.push(Step::any_node(Axis::DescendantOrSelf, At(self.at - 2)));
            } else {
                self.at += 1;
            }
            steps.push(self.step()?);
        }
        self.depth = depth;
        Ok(Expr { kind: Kind::Path(start, steps), at })
    }

    fn primary(&mut self) -> Result<Option<Expr>> {
        let (at, rest) = (self.here(), self.rest());
        let kind = if self.take("(") {
            let inner = self.or()?;
            self.expect(")")?;
            return Ok(Some(inner));
        } else if self.take("$") {
            Kind::Variable(
                self.qualified_name().ok_or_else(|| self.expected("a variable's name"))?.to_owned(),
            )
        } else if let Some(text) = self.literal()? {
            Kind::Literal(text)
        } else if rest.strip_prefix('.').unwrap_or(rest).starts_with(|c: char| c.is_ascii_digit()) {
            let digits =
                &rest[..rest.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(rest.len())];
            let number =
                digits.parse().map_err(|_| self.fail(format!("`{digits}` is not a number")))?;
            self.at += digits.len();
            Kind::Number(number)
        } else {
            match self.qualified_name() {
                Some(name) if node_test(name).is_none() && self.take("(") => {
                    Kind::Call(name.to_owned(), self.arguments()?)
                }
                _ => {
                    self.at = at.0;
                    return Ok(None);
                }
            }
        };
        Ok(Some(Expr { kind, at }))
    }

    fn arguments(&mut self) -> Result<Vec<Expr>> {
        let mut arguments = Vec::new();
        while !self.take(")") {
            if !arguments.is_empty() && !self.take(",") {
                return Err(self.expected("`,` or `)`"));
            }
            arguments.push(self.or()?);
        }
        Ok(arguments)
    }

    fn literal(&mut self) -> Result<Option<String>> {
        let rest = self.rest();
        let Some(quote @ ('"' | '\'')) = rest.chars().next() else { return Ok(None) };
        let (text, _) =
            rest[1..].split_once(quote).ok_or_else(|| self.fail("this quote is never closed"))?;
        self.at += text.len() + 2;
        Ok(Some(text.to_owned()))
    }

    fn step(&mut self) -> Result<Step> {
        let at = self.here();
        if self.take("..") {
            return Ok(Step::any_node(Axis::Parent, at));
        }
        // XPath 1.0 has no `.[predicate]`, but it can only mean one thing.
        let (axis, test) =
            if self.take(".") { (Axis::Itself, Test::Node) } else { (self.axis()?, self.test()?) };
        Ok(Step { axis, test, predicates: self.predicates()?, spans: 0, at })
    }

    fn axis(&mut self) -> Result<Axis> {
        if self.take("@") {
            return Ok(Axis::Attribute);
        }
        let start = self.at;
        let name = self.name().filter(|_| self.take("::"));
        let after = std::mem::replace(&mut self.at, start);
        let Some(name) = name else { return Ok(Axis::Child) };
        let known = AXES.iter().find(|(known, _)| *known == name);
        let (_, axis) = known.ok_or_else(|| self.fail(format!("`{name}` is not an axis")))?;
        self.at = after;
        Ok(*axis)
    }

    fn test(&mut self) -> Result<Test> {
        let first = if self.take("*") {
            None
        } else {
            Some(self.name().ok_or_else(|| self.expected("a step"))?)
        };
        if self.text[self.at..].starts_with(':') {
            self.at += 1;
            let local = if self.take("*") {
                None
            } else {
                Some(self.name().ok_or_else(|| self.expected("a name"))?)
            };
            let prefix = first.map_or(Prefix::Any, |prefix| Prefix::Named(prefix.to_owned()));
            return Ok(Test::Name(prefix, local.map(str::to_owned)));
        }
        let Some(name) = first else { return Ok(Test::Name(Prefix::Any, None)) };
        let Some(mut test) = node_test(name).filter(|_| self.take("(")) else {
            return Ok(Test::Name(Prefix::None, Some(name.to_owned())));
        };
        if let Test::Instruction(target) = &mut test {
            *target = self.literal()?;
        }
        self.expect(")").map(|()| test)
    }

    fn predicates(&mut self) -> Result<Vec<Expr>> {
        let mut predicates = Vec::new();
        while self.take("[") {
            predicates.push(self.or()?);
            self.expect("]")?;
        }
        Ok(predicates)
    }

    fn name(&mut self) -> Option<&'a str> {
        let rest = Some(&self.text[self.at..]).filter(|rest| rest.starts_with(is_name_start))?;
        let name = &rest[..rest.find(|c| !is_name_char(c)).unwrap_or(rest.len())];
        self.at += name.len();
        Some(name)
    }

    fn qualified_name(&mut self) -> Option<&'a str> {
        let start = self.at;
        self.name()?;
        if self.text[self.at..]
            .strip_prefix(':')
            .is_some_and(|after| after.starts_with(is_name_start))
        {
            self.at += 1;
            self.name();
        }
        Some(&self.text[start..self.at])
    }
}

fn node_test(name: &str) -> Option<Test> {
    match name {
        "node" => Some(Test::Node),
        "text" => Some(Test::Text),
        "comment" => Some(Test::Comment),
        "processing-instruction" => Some(Test::Instruction(None)),
        _ => None,
    }
}
