//! Which global type or attribute a document means, if unrelated schemas share its name.

use hashbrown::HashMap;

use super::Validator;
use crate::schema::model::FileId;

impl<'a> Validator<'a> {
    /// The one that the innermost open element's schema reaches, or else an outer one's, or else
    /// the only one that `fits`. The error says what was expected.
    #[inline]
    pub(super) fn meant<T>(
        &self,
        all: &'a [(FileId, T)],
        fits: impl Fn(&T) -> bool,
    ) -> Result<&'a T, String> {
        if let [(_, only)] = all {
            return Ok(only);
        }
        let model = self.rules.model;
        let open = self.state.frames.iter().rev();
        let reached = open.filter_map(|frame| model.elements.get(frame.element as usize)).find_map(
            |element| {
                let reach = self.reach(element.site.file);
                let ranked = all.iter().filter_map(|(file, own)| Some((reach.get(file)?, own)));
                ranked.min_by_key(|(rank, _)| **rank).map(|(_, own)| own)
            },
        );
        let mut fitting = all.iter().map(|(_, own)| own).filter(|own| fits(own));
        reached.or_else(|| fitting.next().filter(|_| fitting.next().is_none())).ok_or_else(|| {
            let files: Vec<_> =
                all.iter().map(|(file, _)| &*model.files[*file as usize].name).collect();
            format!("one declaration of it, and there is one in each of {}", files.join(" and "))
        })
    }

    fn reach(&self, file: FileId) -> &'a HashMap<FileId, usize> {
        self.rules.tables.reaches[file as usize].get_or_init(|| {
            let (mut ranks, mut found, mut next) = (HashMap::from([(file, 0)]), vec![file], 0);
            while let Some(&from) = found.get(next) {
                for &to in &self.rules.model.files[from as usize].links {
                    if ranks.try_insert(to, found.len()).is_ok() {
                        found.push(to);
                    }
                }
                next += 1;
            }
            ranks
        })
    }
}
