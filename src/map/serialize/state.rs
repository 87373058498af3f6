//! All that decides which bytes a serializer writes next.

use hashbrown::HashMap;

use super::bindings::Bindings;
use super::html::Traits;
use super::prolog::Prolog;
use super::{Method, Settings};

#[derive(Debug, Clone, PartialEq)]
pub(super) struct State {
    /// Holds only a guess while there is a `prolog`.
    pub method: Method,
    pub indents: bool,
    /// What has come so far, as long as nothing has been written.
    pub prolog: Option<Prolog>,
    pub has_root: bool,
    pub unclosed: Unclosed,
    /// The innermost open element, or the document.
    pub current: Level,
    pub outer: Vec<Level>,
    pub bindings: Bindings,
    /// Those of the unclosed start tag.
    pub attributes: Vec<Span>,
    /// Their positions by local name and URI, after the first [`FEW`](super::FEW).
    pub later_attributes: HashMap<(String, String), usize>,
}

/// Markup that the next event may continue.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Unclosed {
    Nothing,
    StartTag,
    /// A CDATA section that ends in this many `]`, counted up to two.
    Section(u8),
}

/// An open element, or the document.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(super) struct Level {
    /// How many bindings were made outside it.
    pub inherited: usize,
    pub in_force: KnownScope,
    pub html: Traits,
    pub has_cdata: bool,
    /// Whether added white space would change its meaning.
    pub is_mixed: bool,
    /// Whether its last child started a line. In the document: whether it has a child.
    pub ends_in_block: bool,
}

/// The identity of a live scope that is wholly in force. It saves work, and decides no byte.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct KnownScope(pub usize);

impl PartialEq for KnownScope {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

/// Where ` prefix:local="value"` is, counted from the start of its tag.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Span {
    pub start: usize,
    pub local_at: usize,
    pub local_end: usize,
    pub end: usize,
}

impl State {
    pub fn new(settings: &Settings) -> Self {
        Self {
            method: settings.method.unwrap_or(Method::Xml),
            indents: false,
            prolog: Some(Prolog::default()),
            has_root: false,
            unclosed: Unclosed::Nothing,
            current: Level::default(),
            outer: Vec::with_capacity(16),
            bindings: Bindings::default(),
            attributes: Vec::new(),
            later_attributes: HashMap::new(),
        }
    }

    #[inline(always)]
    pub fn forget_attributes(&mut self) {
        self.attributes.clear();
        if !self.later_attributes.is_empty() {
            self.later_attributes = HashMap::new();
        }
    }

    /// A copy that may outlive the scopes of the open elements.
    pub fn detached(&self) -> Self {
        let mut state = self.clone();
        for level in state.outer.iter_mut().chain([&mut state.current]) {
            level.in_force = KnownScope::default();
        }
        state
    }
}
