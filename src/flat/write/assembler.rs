//! Follows the events of XML documents through their grammars.

use super::layout::{Document, Layout, Slot};
use super::records::{Mark, Open, Step, Waiting, positional_tag};
use super::values::{Scratch, Style};
use crate::charset::Charset;
use crate::error::{Error, ErrorKind, Result, nearest, shown};
use crate::flat::grammar::Role;
use crate::scan::{
    EndTag, Handler, Interest, Name, Namespaces, StartTag, checked_text, is_space, offset_of,
};
use crate::uris::XSI;

/// In bytes. BizTalk's limit is 50,000,000 characters.
const LONGEST_VALUE: usize = 200_000_000;

/// All that decides what is made of the events to come. Once it has been drained, it holds nothing
/// that changes from record to record.
#[derive(Clone, Default, PartialEq)]
pub(super) struct State<'g> {
    /// What has not been sent on. Past `data_end`, it may yet be taken back.
    pub text: String,
    pub data_end: Mark,
    pub records: Vec<Open<'g>>,
    pub steps: Vec<Step<'g>>,
    pub attributes: Vec<Waiting<'g>>,
    pub attribute_text: String,
    /// The open field, whether it repeats, its start tag's offset, and its value so far.
    field: Option<(&'g Slot<'g>, bool, u64)>,
    value: String,
    /// The present or last document.
    document: Option<&'g Document<'g>>,
    /// The file's, which its first document decides.
    pub charset: Charset,
}

pub(super) struct Assembler<'g> {
    pub layout: &'g Layout<'g>,
    pub state: State<'g>,
    pub scratch: Scratch,
    attribute: Vec<u8>,
    /// The supplied values, while a header or trailer is written without a document.
    pub filling: Option<&'g [(usize, String)]>,
    /// How many bodies it has started.
    pub bodies: u64,
}

impl State<'_> {
    /// Gives `send` the text that can no longer change.
    pub fn drain(&mut self, send: impl FnOnce(&str, Charset) -> Result<()>) -> Result<()> {
        let awaits_tag = self.records.iter().find(|record| positional_tag(record.slot).is_some());
        let end = awaits_tag.map_or(self.data_end, |record| record.start.min(self.data_end));
        if end > 0 {
            send(&self.text[..end as usize], self.charset)?;
            self.text.drain(..end as usize);
            self.data_end -= end;
            for Open { start, item, kept, .. } in &mut self.records {
                [start, item, kept].into_iter().for_each(|mark| *mark = (*mark - end).max(-1));
            }
        }
        Ok(())
    }

    /// The offset behind the scanner that an error may yet point at.
    pub fn blamable(&self) -> Option<u64> {
        self.field.map(|(.., offset)| offset)
    }
}

impl<'g> Assembler<'g> {
    pub fn new(layout: &'g Layout<'g>) -> Self {
        let (state, scratch, attribute, filling, bodies) = Default::default();
        Self { layout, state, scratch, attribute, filling, bodies }
    }

    /// Goes on from `state`, keeping the memory for text.
    pub fn restore(&mut self, state: &State<'g>) {
        let mut text = std::mem::take(&mut self.state.text);
        text.clone_from(&state.text);
        (self.state, self.bodies) = (State { text, ..state.clone() }, 0);
    }

    #[inline(always)]
    pub fn style(&self) -> Style<'g> {
        Style {
            grammar: self.state.document.expect("a document is open").grammar,
            charset: self.state.charset,
        }
    }

    /// Ends the file, with a trailer if the input has had none.
    pub fn finish(&mut self) -> Result<()> {
        match &self.layout.trailer {
            Some(trailer) if self.state.document != Some(trailer) => {
                self.fill(trailer, &self.layout.supplied.trailer)
            }
            _ => Ok(()),
        }
    }

    fn fill(&mut self, document: &'g Document<'g>, values: &'g [(usize, String)]) -> Result<()> {
        self.begin_document(document)?;
        self.filling = Some(values);
        let closed = self.close_record();
        self.filling = None;
        closed.map_err(|error| error.with_context(&document.grammar.file))
    }

    fn begin_document(&mut self, document: &'g Document<'g>) -> Result<()> {
        if let Some(c) = self.state.charset.misfit_in(&document.own_characters) {
            let (file, name) = (&document.grammar.file, self.state.charset.name());
            return Err(Error::usage(format!(
                "{file} lays out records with `{c}`, which {name} cannot carry"
            )));
        }
        if let Some(last) = self.state.document.replace(document) {
            self.state.text.push_str(self.layout.separator(last));
            self.confirm();
        }
        self.open_record(&document.root);
        Ok(())
    }

    #[inline(never)]
    fn start_document(&mut self, tag: &StartTag<'_>) -> Result<()> {
        let (Layout { bodies, header, trailer, supplied }, last) =
            (self.layout, self.state.document);
        let is_it = |document: &&Document<'_>| document.root.has_name(tag.name(), tag.namespaces);
        let as_header = header.as_ref().filter(is_it);
        let body = bodies.iter().find(is_it).filter(|_| as_header.is_none() || last.is_some());
        let misplaced = |what: &str| {
            Error::new(ErrorKind::Record, format!("`{}` {what}", shown(tag.name().local())))
                .with_help("a file has one header and one trailer; -o with {file} or {n} gives each input a file")
        };
        let Some(document) =
            body.or(as_header.filter(|_| last.is_none())).or(trailer.as_ref().filter(is_it))
        else {
            return Err(match as_header {
                Some(_) => misplaced("is a header, and the file has already begun"),
                None => {
                    let roots: Vec<_> =
                        bodies.iter().chain(header).chain(trailer).map(|own| &own.root).collect();
                    unknown("no flat-file schema has the root", tag.name(), tag.namespaces, &roots)
                }
            });
        };
        if last.is_none() {
            self.state.charset = document.charset;
            if let Some(header) = header.as_ref().filter(|&header| header != document) {
                self.fill(header, &supplied.header)?;
            }
        } else if last == trailer.as_ref() {
            return Err(misplaced("comes after the trailer"));
        } else if body.is_some() && document.charset != self.state.charset {
            let (name, own, first) =
                (&document.root.node.local, document.charset.name(), self.state.charset.name());
            let message =
                format!("`{name}` is written in {own}, and the file has begun in {first}");
            return Err(Error::new(ErrorKind::Record, message)
                .with_help("--encoding-out LABEL chooses one for all"));
        }
        self.bodies += u64::from(body.is_some());
        self.begin_document(document)?;
        self.take_attributes(&document.root, tag)
    }

    /// Moves on to the child that `tag` starts, and says whether it has just occurred before.
    #[inline(always)]
    fn find(&mut self, tag: &StartTag<'_>) -> Result<(&'g Slot<'g>, bool)> {
        // Each use takes the name afresh, since a copy of it waits for the scanner's stores.
        let namespaces = tag.namespaces;
        loop {
            let depth = self.state.steps.len();
            let Step { members, count } = &mut self.state.steps[depth - 1];
            let Some(slot) = members.first() else {
                let record = self.state.records.last().expect("a record is open");
                if depth == record.steps + 1 {
                    return Err(unexpected(record.slot, tag.name(), namespaces));
                }
                self.state.steps.pop();
                continue;
            };
            let (min, max, before) = (slot.node.min, slot.node.max, *count);
            let is_it = before < max
                && match slot.is_element {
                    true => slot.has_name(tag.name(), namespaces),
                    false => slot.starts_with(
                        tag.name(),
                        namespaces,
                        before < min && !slot.may_be_absent(),
                    ),
                };
            if !is_it {
                self.pass()?;
                continue;
            }
            if slot.is_element && max == 1 {
                *members = &members[1..];
                return Ok((slot, false));
            }
            // Past what is required, one count is as good as another.
            *count += u32::from(max != u32::MAX || before < min.max(1));
            let members = match slot.node.role {
                Role::Sequence(_) => &slot.members,
                Role::Choice(_) => {
                    let branch = |is_lenient| {
                        slot.members
                            .iter()
                            .find(|own| own.starts_with(tag.name(), namespaces, is_lenient))
                    };
                    branch(false).or_else(|| branch(true)).map_or(&[][..], std::slice::from_ref)
                }
                _ => return Ok((slot, before > 0)),
            };
            self.state.steps.push(Step { members, count: 0 });
        }
    }

    /// Makes the attributes' texts now, while their place in the input is known.
    #[inline(always)]
    fn take_attributes(&mut self, owner: &'g Slot<'g>, tag: &StartTag<'_>) -> Result<()> {
        if tag.attributes().next().is_none() {
            return Ok(());
        }
        self.take_some_attributes(owner, tag)
    }

    #[inline(never)]
    fn take_some_attributes(&mut self, owner: &'g Slot<'g>, tag: &StartTag<'_>) -> Result<()> {
        for attribute in tag.attributes() {
            let name = attribute.name();
            let is_it = |own: &&Slot<'_>| own.is_attribute() && own.has_name(name, tag.namespaces);
            let Some((slot, Role::Field(field))) =
                owner.members.iter().find(is_it).map(|own| (own, &own.node.role))
            else {
                if tag.namespaces.uri(name.binding) == XSI.as_bytes() {
                    continue;
                }
                let known: Vec<_> = owner.members.iter().filter(|own| own.is_attribute()).collect();
                let complaint = format!("`{}` has no place for the attribute", owner.node.local);
                return Err(unknown(&complaint, name, tag.namespaces, &known));
            };
            let (style, text) = (self.style(), &mut self.state.attribute_text);
            let (start, value) = (text.len(), checked_text(attribute.value(&mut self.attribute)));
            let is_data = style.write(slot, field, value, &mut self.scratch, text)?;
            self.state.attributes.push((slot, start..text.len(), is_data));
        }
        Ok(())
    }

    #[inline(always)]
    fn start_child(&mut self, tag: &StartTag<'_>) -> Result<Interest> {
        if let Some((field, ..)) = self.state.field {
            let (field, name) = (&field.node.local, shown(tag.name().local()));
            return Err(Error::new(
                ErrorKind::Record,
                format!("`{field}` is a field, and has no place for the element `{name}`"),
            ));
        }
        let (slot, repeats) = self.find(tag)?;
        self.check_place(slot)?;
        let Role::Field(field) = &slot.node.role else {
            self.begin_item(slot, repeats);
            self.open_record(slot);
            return self.take_attributes(slot, tag).map(|()| Interest::Content);
        };
        self.take_attributes(slot, tag)?;
        match tag.leaf_text() {
            Some(value) => self
                .write_field(slot, field, checked_text(value), repeats)
                .map(|()| Interest::Nothing),
            None => {
                self.state.field = Some((slot, repeats, tag.offset()));
                Ok(Interest::Content)
            }
        }
    }
}

impl Handler for Assembler<'_> {
    #[inline(always)]
    fn start(&mut self, tag: &StartTag<'_>) -> Result<Interest> {
        let started = match self.state.records.is_empty() {
            true => self.start_document(tag).map(|()| Interest::Content),
            false => self.start_child(tag),
        };
        started.map_err(|error| error.at(tag.offset()))
    }

    fn end(&mut self, tag: &EndTag<'_>) -> Result<()> {
        let Some((slot, repeats, offset)) = self.state.field.take() else {
            return self.close_record().map_err(|error| error.at(tag.offset));
        };
        let Role::Field(field) = &slot.node.role else { unreachable!("only a field has a value") };
        let mut value = std::mem::take(&mut self.state.value);
        let written = self.write_field(slot, field, &value, repeats);
        value.clear();
        self.state.value = value;
        written.map_err(|error| error.at(offset))
    }

    #[inline(always)]
    fn wants_text(&self) -> bool {
        true
    }

    #[inline]
    fn text(&mut self, text: &[u8], order: u64) -> Result<()> {
        match (self.state.field, self.state.records.last()) {
            (Some((slot, _, offset)), _) if self.state.value.len() + text.len() > LONGEST_VALUE => {
                let message = format!(
                    "`{}` is longer than the 200 MB that a field can hold",
                    slot.node.local
                );
                return Err(Error::new(ErrorKind::Limit, message).at(offset));
            }
            (Some(_), _) => self.state.value.push_str(checked_text(text)),
            (None, Some(record)) => {
                if let Some(at) = text.iter().position(|&byte| !is_space(byte)) {
                    let message = format!(
                        "`{}` is a record, and has no place for text",
                        record.slot.node.local
                    );
                    return Err(
                        Error::new(ErrorKind::Record, message).at(offset_of(order) + at as u64)
                    );
                }
            }
            (None, None) => {}
        }
        Ok(())
    }
}

#[cold]
fn unexpected(record: &Slot<'_>, name: Name<'_>, namespaces: &Namespaces) -> Error {
    let mut known = Slot::flatten(&record.members);
    known.retain(|own| own.is_element);
    let record = &record.node.local;
    if !known.iter().any(|own| own.has_name(name, namespaces)) {
        return unknown(
            &format!("`{record}` has no place for the element"),
            name,
            namespaces,
            &known,
        );
    }
    let message = format!("`{record}` has `{}` out of order, or too often", shown(name.local()));
    Error::new(ErrorKind::Record, message).with_help(listed(&known))
}

/// `complaint` is completed by the name.
#[cold]
fn unknown(complaint: &str, name: Name<'_>, namespaces: &Namespaces, known: &[&Slot<'_>]) -> Error {
    let local = shown(name.local());
    let error =
        |rest: String| Error::new(ErrorKind::Record, format!("{complaint} `{local}`{rest}"));
    let namespace = |uri: &[u8]| {
        if uri.is_empty() { "no namespace".to_owned() } else { format!("`{}`", shown(uri)) }
    };
    if let Some(namesake) = known.iter().find(|own| *own.node.local == local) {
        return error(format!(" in {}", namespace(namespaces.uri(name.binding)))).with_help(
            format!("the schema has it in {}", namespace(namesake.node.uri.as_bytes())),
        );
    }
    match nearest(&local, known.iter().map(|own| &*own.node.local)) {
        Some(near) => error(String::new()).with_help(format!("did you mean `{near}`?")),
        None if known.is_empty() => error(String::new()),
        None => error(String::new()).with_help(listed(known)),
    }
}

fn listed(known: &[&Slot<'_>]) -> String {
    const MOST: usize = 20;
    let names: Vec<_> = known.iter().take(MOST).map(|own| &*own.node.local).collect();
    format!("the schema has {}{}", names.join(", "), if known.len() > MOST { ", …" } else { "" })
}
