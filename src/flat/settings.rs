//! The attributes of BizTalk's flat-file annotations, as typed values.

use std::ops::RangeInclusive;

use crate::error::{Error, Place, Result};
use crate::schema::model::{Annotation, Model, Site};
use crate::schema::promotion::{is_true, named};

/// The annotations of one name on one node. An earlier one wins.
#[derive(Clone)]
pub(super) struct Settings<'a> {
    model: &'a Model,
    all: Vec<&'a Annotation>,
    site: Site,
}

impl<'a> Settings<'a> {
    pub fn new(model: &'a Model, lists: &[&'a [Annotation]], local: &'a str, site: Site) -> Self {
        let all: Vec<_> = lists.iter().flat_map(|list| named(list, local)).collect();
        Self { model, site: all.first().map_or(site, |first| first.site), all }
    }

    pub fn fault(&self, message: impl Into<String>) -> Error {
        let name = self.model.files[self.site.file as usize].name.to_string();
        let (line, before, after) = (self.site.line.into(), String::new(), String::new());
        Error::usage(message).with_place(Place { name, line, column: 1, before, after })
    }

    /// As it is written, since a space may be the value.
    pub fn text(&self, name: &str) -> Option<&'a str> {
        let mut attributes = self.all.iter().flat_map(|own| &own.attributes);
        attributes
            .find(|(own, _)| **own == *name)
            .map(|(_, value)| &**value)
            .filter(|value| !value.is_empty())
    }

    pub fn flag(&self, name: &str, default: bool) -> bool {
        self.text(name).map_or(default, |text| is_true(text.trim()))
    }

    pub fn number(&self, name: &str) -> Result<Option<usize>> {
        let parse = |text: &str| {
            let number = text.trim().parse::<u32>().ok().filter(|&number| number <= 50_000_000);
            let fault = || self.fault(format!("{name} is `{text}`, not a number up to 50,000,000"));
            number.map(|number| number as usize).ok_or_else(fault)
        };
        self.text(name).map(parse).transpose()
    }

    pub fn one_of<T: Copy>(&self, name: &str, words: &[(&str, T)]) -> Result<Option<T>> {
        let find = |text: &str| {
            let found = words.iter().find(|(word, _)| word.eq_ignore_ascii_case(text.trim()));
            found.map(|(_, value)| *value).ok_or_else(|| {
                let known: Vec<_> = words.iter().map(|(word, _)| *word).collect();
                self.fault(format!("{name} is `{text}`, and not one of {}", known.join(", ")))
            })
        };
        self.text(name).map(find).transpose()
    }

    /// A setting such as `wrap_char`, by its type. `None` if it has no type, and empty for `none`.
    pub fn special(&self, name: &str, schema: &Self) -> Result<Option<String>> {
        if !self
            .text(&format!("{name}_type"))
            .is_some_and(|own| own.eq_ignore_ascii_case("default"))
        {
            return self.spelled(name, name);
        }
        match schema.default(name)? {
            None if name == "pad_char" => Ok(None),
            None => Err(self
                .fault(format!("{name}_type is `default`, and the schema has no default_{name}"))),
            found => Ok(found),
        }
    }

    /// The schema's value for a setting such as `wrap_char`.
    pub fn default(&self, name: &str) -> Result<Option<String>> {
        self.spelled(&format!("default_{name}"), name)
    }

    fn spelled(&self, name: &str, typed: &str) -> Result<Option<String>> {
        let types = [("char", Some(false)), ("hex", Some(true)), ("none", None), ("default", None)];
        let Some(of_type) = self.one_of(&format!("{typed}_type"), &types)? else { return Ok(None) };
        match (of_type, self.text(name)) {
            (None, _) => Ok(Some(String::new())),
            (_, None) => Ok(None),
            (Some(false), Some(text)) => Ok(Some(text.to_owned())),
            (Some(true), Some(text)) => {
                let decoded: Option<String> = text.split_whitespace().map(from_hex).collect();
                let fault = || self.fault(format!("{name} is `{text}`, and not like `0x0D 0x0A`"));
                decoded.map(Some).ok_or_else(fault)
            }
        }
    }

    pub fn one_character(&self, name: &str, text: Option<String>) -> Result<Option<char>> {
        match text.filter(|text| !text.is_empty()).map(|text| text.parse().map_err(|_| text)) {
            Some(Err(text)) => Err(self.fault(format!("{name} is `{text}`, not one character"))),
            parsed => Ok(parsed.and_then(Result::ok)),
        }
    }

    pub fn restricted(&self) -> Result<Vec<RangeInclusive<char>>> {
        let lists = self.all.iter().flat_map(|own| &own.children);
        let lists = lists.filter(|own| *own.local == *"restrictedCharacterRanges");
        let range = |interval: &'a Annotation| {
            let own = Self { all: vec![interval], site: interval.site, model: self.model };
            let bound = |name| {
                let bound = own.text(name).and_then(|text| text.parse().ok().or(from_hex(text)));
                bound.ok_or_else(|| own.fault(format!("the interval's {name} is no character")))
            };
            Ok(bound("start")?..=bound("end")?)
        };
        lists.flat_map(|own| &own.children).map(range).collect()
    }
}

fn from_hex(text: &str) -> Option<char> {
    let digits = text.strip_prefix("0x").or(text.strip_prefix("0X")).unwrap_or(text);
    char::from_u32(u32::from_str_radix(digits, 16).ok()?)
}
