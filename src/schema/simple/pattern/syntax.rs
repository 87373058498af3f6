//! Reads the regular expressions of Part 2, appendix F, and with `dotnet` those of .NET.

use regex_syntax::hir::ClassUnicode;

use super::classes::{self, between};
use super::dotnet::{self, Options};

const DEEPEST: usize = 64;

pub(crate) enum Node {
    Class(ClassUnicode),
    Sequence(Vec<Node>),
    Choice(Vec<Node>),
    Repeat {
        node: Box<Node>,
        min: u32,
        max: Option<u32>,
    },
    /// An anchor or a look-around, in the syntax of `fancy_regex`. It takes no character.
    Assertion(Box<str>),
}

impl Node {
    /// How many classes it has with its repetitions written out.
    pub(super) fn size(&self) -> u64 {
        match self {
            Self::Class(_) | Self::Assertion(_) => 1,
            Self::Sequence(nodes) | Self::Choice(nodes) => {
                nodes.iter().map(Self::size).fold(0, u64::saturating_add).max(1)
            }
            Self::Repeat { node, min, max } => {
                node.size().saturating_mul(max.unwrap_or(*min).max(1).into())
            }
        }
    }

    pub(super) fn each_class<'a>(&'a self, each: &mut impl FnMut(&'a ClassUnicode)) {
        match self {
            Self::Class(class) => each(class),
            Self::Assertion(_) => {}
            Self::Sequence(nodes) | Self::Choice(nodes) => {
                nodes.iter().for_each(|node| node.each_class(each));
            }
            Self::Repeat { node, .. } => node.each_class(each),
        }
    }
}

pub(super) fn parse(source: &str, is_dotnet: bool) -> Result<Node, String> {
    let mut parser = Parser { source, rest: source, is_dotnet, options: Options::default() };
    let node = parser.choice(0).and_then(|mut node| match parser.take() {
        Some(_) => Err("`)` closes no group".into()),
        None => {
            dotnet::drop_outer_anchors(&mut node, true, true);
            Ok(node)
        }
    });
    node.map_err(|why| {
        format!(
            "{why}, at character {}",
            source[..source.len() - parser.rest.len()].chars().count()
        )
    })
}

pub(super) struct Parser<'a> {
    pub source: &'a str,
    pub rest: &'a str,
    is_dotnet: bool,
    pub options: Options,
}

pub(super) enum Escaped {
    One(char),
    Many(ClassUnicode),
}

impl Parser<'_> {
    pub(super) fn take(&mut self) -> Option<char> {
        let c = self.rest.chars().next()?;
        self.rest = &self.rest[c.len_utf8()..];
        Some(c)
    }

    pub(super) fn eat(&mut self, text: &str) -> bool {
        self.rest.strip_prefix(text).map(|rest| self.rest = rest).is_some()
    }

    fn choice(&mut self, depth: usize) -> Result<Node, String> {
        let mut branches = Vec::new();
        loop {
            let mut pieces = Vec::new();
            while !self.rest.is_empty() && !self.rest.starts_with(['|', ')']) {
                let atom = self.atom(depth)?;
                pieces.push(self.quantified(atom)?);
            }
            branches.push(only_or(pieces, Node::Sequence));
            if !self.eat("|") {
                return Ok(only_or(branches, Node::Choice));
            }
        }
    }

    /// Reads the inside of a group, and its `)`.
    pub(super) fn group(&mut self, depth: usize) -> Result<Node, String> {
        let outer = self.options;
        let node = self.choice(deeper(depth)?)?;
        self.options = outer;
        if self.eat(")") { Ok(node) } else { Err("a `)` is missing".into()) }
    }

    fn atom(&mut self, depth: usize) -> Result<Node, String> {
        if self.is_dotnet
            && let Some(node) = self.dotnet_atom(depth)?
        {
            return Ok(node);
        }
        Ok(Node::Class(match self.take().unwrap_or_default() {
            '(' if self.rest.starts_with('?') => {
                return Err("XML Schema has no groups that start with `(?`".into());
            }
            '(' => return self.group(depth),
            '[' => self.class(depth)?,
            '.' => classes::any_but_line_ends(),
            '\\' => match self.escape()? {
                Escaped::One(c) => self.options.cased(between(c, c)),
                Escaped::Many(class) => class,
            },
            c @ ('?' | '*' | '+') => return Err(format!("`{c}` has nothing to repeat")),
            ']' => return Err("`]` closes no class".into()),
            c => self.options.cased(between(c, c)),
        }))
    }

    fn quantified(&mut self, node: Node) -> Result<Node, String> {
        let (min, max) = if self.eat("?") {
            (0, Some(1))
        } else if self.eat("*") {
            (0, None)
        } else if self.eat("+") {
            (1, None)
        } else if (!self.is_dotnet || self.is_at_count()) && self.eat("{") {
            let min = self.number();
            let max = if self.eat(",") { self.number() } else { min };
            match (min, max) {
                (Some(min), Some(max)) if max < min => {
                    return Err(format!("{{{min},{max}}} has its greater number first"));
                }
                (Some(min), _) if self.eat("}") => (min, max),
                _ => return Err("a count is written {2}, {2,} or {2,5}".into()),
            }
        } else {
            return Ok(node);
        };
        // A lazy repetition matches the same whole values as a greedy one.
        if self.is_dotnet {
            self.eat("?");
        }
        // Such a count is a way to say that there is no limit.
        let max = max.filter(|max| *max < i32::MAX as u32);
        Ok(Node::Repeat { node: Box::new(node), min, max })
    }

    fn number(&mut self) -> Option<u32> {
        let digits;
        (digits, self.rest) =
            self.rest.split_at(self.rest.bytes().take_while(u8::is_ascii_digit).count());
        (!digits.is_empty()).then(|| digits.parse().unwrap_or(u32::MAX))
    }

    /// Reads what follows a `[`.
    fn class(&mut self, depth: usize) -> Result<ClassUnicode, String> {
        let is_negated = self.eat("^");
        let mut class = self.member()?;
        while !self.rest.starts_with(']') && !self.rest.starts_with("-[") {
            class.union(&self.member()?);
        }
        if is_negated {
            class.negate();
        }
        if self.eat("-[") {
            class.difference(&self.class(deeper(depth)?)?);
        }
        if self.eat("]") { Ok(class) } else { Err("a subtraction must end its class".into()) }
    }

    /// A hyphen that can be nothing else stands for itself, as it does in other validators.
    fn member(&mut self) -> Result<ClassUnicode, String> {
        let first = match self.in_class()? {
            Escaped::One(first) => first,
            Escaped::Many(class) => return Ok(class),
        };
        if ["-]", "-[", "--["].iter().any(|end| self.rest.starts_with(end)) || !self.eat("-") {
            return Ok(self.options.cased(between(first, first)));
        }
        match self.in_class()? {
            Escaped::One(last) if first <= last => Ok(self.options.cased(between(first, last))),
            Escaped::One(last) => Err(format!("the range {first}-{last} runs backwards")),
            Escaped::Many(_) => Err("a range must end with one character".into()),
        }
    }

    fn in_class(&mut self) -> Result<Escaped, String> {
        match self.take().ok_or("a `]` is missing")? {
            '\\' => self.escape(),
            c @ ('[' | ']') if !self.is_dotnet => {
                Err(format!("`{c}` must be written `\\{c}` here"))
            }
            c => Ok(Escaped::One(c)),
        }
    }

    /// Reads what follows a backslash.
    fn escape(&mut self) -> Result<Escaped, String> {
        if self.is_dotnet
            && let Some(escaped) = self.dotnet_escape()?
        {
            return Ok(escaped);
        }
        let c = self.take().ok_or("nothing follows the last backslash")?;
        let mut class = match c {
            'n' => return Ok(Escaped::One('\n')),
            'r' => return Ok(Escaped::One('\r')),
            't' => return Ok(Escaped::One('\t')),
            // The standard has no `\/` or `\$`, but .NET takes them, so BizTalk's schemas have them.
            c if c.is_ascii_punctuation() || c == ' ' => return Ok(Escaped::One(c)),
            'p' | 'P' => {
                let braced = self.rest.strip_prefix('{').and_then(|rest| rest.split_once('}'));
                let name;
                (name, self.rest) = braced.ok_or("a property is written \\p{Lu}")?;
                classes::property(name)?
            }
            c => classes::escaped(c.to_ascii_lowercase())
                .ok_or_else(|| format!("XML Schema has no escape `\\{c}`"))?,
        };
        if c.is_ascii_uppercase() {
            class.negate();
        }
        Ok(Escaped::Many(class))
    }
}

fn deeper(depth: usize) -> Result<usize, String> {
    if depth < DEEPEST { Ok(depth + 1) } else { Err(format!("it nests over {DEEPEST} deep")) }
}

fn only_or(nodes: Vec<Node>, join: fn(Vec<Node>) -> Node) -> Node {
    <[Node; 1]>::try_from(nodes).map_or_else(join, |[only]| only)
}
