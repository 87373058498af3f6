//! The walk over content models: how many, which branch, and taking back what leads nowhere.

use hashbrown::HashMap;

use super::forms::{ENDLESS, Form, Forms};
use super::keys::{Context, Hints, Keys, Table};
use super::names::Names;
use super::values::Values;
use crate::schema::model::{Compositor, ElementId, Particle, Processing, Term, TypeId};

/// How many elements an instance may have beyond the fewest, before it is made poorer.
const MOST_OPTIONAL: u64 = 1000;
const MOST_REQUIRED: u64 = 2_000_000;
const RETRIES: usize = 3;

/// An error says why, and where.
pub(super) type Step = Result<(), String>;

pub(super) struct Writer<'a> {
    pub forms: &'a Forms<'a>,
    pub values: Values,
    pub keys: Keys<'a>,
    pub out: Vec<u8>,
    /// How many bytes came before `out`.
    pub passed: usize,
    pub text: String,
    /// How deep optional parts may be nested in each other.
    pub richness: u32,
    /// How many more elements and failures there may be.
    pub fuel: u64,
    pub types: Vec<TypeId>,
    /// Each is a better place to grow than the one before. `None` once it grows.
    pub seams: Option<Vec<Seam<'a>>>,
}

/// What the elements further out have decided.
#[derive(Clone, Copy)]
pub(super) struct Mood {
    /// How many optional parts this is inside of.
    pub level: u32,
    /// The first of its kind shows all that is optional, and the others vary.
    pub is_first: bool,
}

impl Mood {
    pub fn poorer(self, by: u32) -> Self {
        Self { level: self.level + by % 9, ..self }
    }
}

/// The end of a particle's repetitions, where there is room for more.
pub(super) struct Seam<'a> {
    pub at: usize,
    pub particle: &'a Particle,
    pub room: u64,
    pub mood: Mood,
    pub context: Context<'a>,
    pub types: Vec<TypeId>,
    /// The tables of the open constraints, as they were at their end.
    pub tables: HashMap<usize, Table>,
    rank: (u64, isize, bool, bool, usize),
}

impl<'a> Writer<'a> {
    pub fn new(
        forms: &'a Forms<'a>,
        root: ElementId,
        seed: u64,
        richness: u32,
        hints: Hints,
    ) -> Self {
        let names = Names::new(forms.model, forms.model.elements[root as usize].name.uri);
        let mut keys = Keys::new(forms.model);
        keys.hints = hints;
        Self {
            forms,
            values: Values::new(seed, names),
            keys,
            out: Vec::new(),
            passed: 0,
            text: String::new(),
            richness,
            fuel: 0,
            types: Vec::new(),
            seams: Some(Vec::new()),
        }
    }

    pub fn root(&mut self, root: ElementId) -> Step {
        let term = Term::Element(root);
        match self.forms.term_cost(&term) {
            ENDLESS => return Err(self.forms.why_endless(root)),
            cost if cost > MOST_REQUIRED => return Err(format!("it needs {cost} elements")),
            _ => self.refuel(&term),
        }
        self.one_of(self.forms.of(root), Mood { level: 0, is_first: true })?;
        self.keys.resolve_all()
    }

    pub fn refuel(&mut self, term: &Term) {
        self.fuel = self.forms.term_cost(term).saturating_mul(3).saturating_add(MOST_OPTIONAL);
    }

    pub fn describe(&self, term: &Term) -> String {
        match term {
            Term::Element(id) => {
                format!("`{}`", self.forms.model.elements[*id as usize].name.local)
            }
            _ => "the part that repeats".into(),
        }
    }

    pub fn at(&self) -> usize {
        self.passed + self.out.len()
    }

    /// Runs `write`, and leaves no trace of it if it fails.
    pub fn attempt(&mut self, write: impl FnOnce(&mut Self) -> Step) -> Step {
        let (mark, at, depth) = (self.keys.mark(), self.at(), self.types.len());
        write(self).inspect_err(|_| {
            self.out.truncate(at - self.passed);
            self.types.truncate(depth);
            self.keys.take_back(&mark, at);
            self.seams.iter_mut().for_each(|seams| seams.retain(|seam| seam.at <= at));
        })
    }

    pub fn particle(&mut self, particle: &'a Particle, mood: Mood) -> Step {
        let (start, term) = (self.at(), &particle.term);
        // What can be empty meets its minimum by being so.
        let is_emptiable = particle.min > 1 && self.forms.term_cost(term) == 0;
        let required = if is_emptiable { 0 } else { particle.min };
        let mut count = 0;
        while count < self.count(particle, required, count, mood) {
            let level = mood.level + u32::from(required == 0);
            let mood = Mood { level, is_first: mood.is_first && count == 0 };
            let mut outcome = self.attempt(|writer| writer.term(term, mood));
            for _ in 0..if count < required { RETRIES } else { 0 } {
                let mood = Mood { level: level + 1, is_first: false };
                if outcome.is_err() && self.fuel > 0 {
                    outcome = self.attempt(|writer| writer.term(term, mood));
                }
            }
            match outcome {
                Err(why) if count < required || self.fuel == 0 => return Err(why),
                Err(_) => break,
                Ok(()) => count += 1,
            }
        }
        if self.at() > start && self.seams.is_some() {
            let level = mood.level + u32::from(required == 0);
            self.note_seam(particle, count, self.at() - start, Mood { level, is_first: false });
        }
        Ok(())
    }

    /// How many of a particle there should be, given that there are `done`.
    fn count(&mut self, particle: &Particle, required: u32, done: u32, mood: Mood) -> u32 {
        if done < required || particle.max == Some(done) {
            return required;
        }
        let is_wanted = done == 0 && self.is_wanted(&particle.term);
        let is_recursive = matches!(particle.term, Term::Element(id)
            if self.types.contains(&self.forms.model.elements[id as usize].of_type));
        let is_filler = matches!(particle.term, Term::Any(_)) && mood.level > 0;
        let percent = match done {
            _ if is_wanted => 100,
            _ if mood.level >= self.richness || is_filler => 0,
            0 if is_recursive => 25,
            0 if mood.level > 0 && mood.level + 1 == self.richness => 40,
            0 if mood.is_first => 100,
            0 => 70,
            1 if mood.level == 0 && mood.is_first && self.types.len() < 3 => 100,
            1 | 2 if !is_recursive => 50 >> mood.level,
            _ => 0,
        };
        done + u32::from(self.values.rng.u32(..100) < percent)
    }

    fn is_wanted(&self, term: &Term) -> bool {
        match term {
            _ if self.forms.model.constraints.is_empty() => false,
            Term::Element(id) => {
                self.keys.wants(&self.forms.model.elements[*id as usize].name, false)
            }
            Term::Group(group) => group.particles.iter().any(|inner| self.is_wanted(&inner.term)),
            Term::Any(_) => false,
        }
    }

    fn note_seam(&mut self, particle: &'a Particle, count: u32, bytes: usize, mood: Mood) {
        let room = particle.max.map_or(u64::MAX, |max| (max - count).into());
        let has_children =
            self.out[self.out.len() - bytes..].iter().filter(|b| **b == b'\n').count()
                > count as usize;
        let rank = (room, -(self.types.len() as isize), has_children, particle.min > 0, bytes);
        let (at, Some(seams)) = (self.at(), &mut self.seams) else { return };
        if room > 0 && seams.last().is_none_or(|best| rank > best.rank) {
            let (context, types) = (self.keys.context.clone(), self.types.clone());
            seams.push(Seam {
                at,
                particle,
                room,
                mood,
                context,
                types,
                tables: HashMap::new(),
                rank,
            });
        }
    }

    pub fn term(&mut self, term: &'a Term, mood: Mood) -> Step {
        let forms = self.forms;
        match term {
            Term::Element(id) => self.one_of(forms.of(*id), mood),
            Term::Any(wildcard) if wildcard.processing == Processing::Strict => {
                // An envelope holds itself only if nothing else will do.
                let (open, apart): (Vec<_>, Vec<_>) =
                    forms.taken_by(wildcard).partition(|form| self.types.contains(&form.of_type));
                let lean = Mood { level: mood.level.max(self.richness), ..mood };
                (self.attempt(|writer| writer.one_of(&apart, mood)))
                    .or_else(|_| self.one_of(&open, lean))
            }
            Term::Any(wildcard) => self.undeclared(wildcard),
            Term::Group(group) if group.compositor == Compositor::Choice => self.choose(
                &group.particles,
                mood,
                |writer, branch| match writer.is_wanted(&branch.term) {
                    true => forms.particle_cost(branch).min(ENDLESS - 1) / 2,
                    false => forms.particle_cost(branch),
                },
                |writer, branch| writer.particle(branch, mood),
            ),
            Term::Group(group) => {
                group.particles.iter().try_for_each(|inner| self.particle(inner, mood))
            }
        }
    }

    fn one_of(&mut self, all: &[Form], mood: Mood) -> Step {
        match all {
            [only] if self.forms.form_cost(*only) != ENDLESS => self.element(*only, mood),
            _ => self.choose(
                all,
                mood,
                |writer, form| writer.forms.form_cost(*form),
                |writer, form| writer.element(*form, mood),
            ),
        }
    }

    /// Writes one of the options: any, or where the instance has to end, the cheapest.
    fn choose<'o, T>(
        &mut self,
        options: &'o [T],
        mood: Mood,
        cost: impl Fn(&Self, &T) -> u64,
        write: impl Fn(&mut Self, &'o T) -> Step,
    ) -> Step {
        let mut order: Vec<_> = options.iter().map(|option| (cost(self, option), option)).collect();
        order.retain(|(cost, _)| *cost != ENDLESS);
        let first = self.values.rng.u32(..order.len().max(1) as u32);
        order.rotate_left(first as usize);
        let is_recursive = self.types.split_last().is_some_and(|(own, outer)| outer.contains(own));
        if is_recursive || mood.level >= self.richness {
            order.sort_by_key(|(cost, _)| *cost);
        }
        let mut outcome = Err("nothing can stand there".into());
        for (_, option) in order {
            outcome = self.attempt(|writer| write(writer, option));
            if outcome.is_ok() || self.fuel == 0 {
                break;
            }
        }
        outcome
    }
}
