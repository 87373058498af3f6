//! What can stand for each element, and the fewest elements that each takes.

use hashbrown::HashMap;

use crate::schema::model::{
    Compositor, Content, Derivations, Element, ElementId, Group, Model, Particle, Processing, Term,
    TypeId, Wildcard,
};
use crate::schema::promotion::is_property_schema;

/// The cost of what has no finite instance.
pub(super) const ENDLESS: u64 = u64::MAX;

/// A declaration and a type, of which neither is abstract.
#[derive(Clone, Copy)]
pub(super) struct Form {
    pub element: ElementId,
    pub of_type: TypeId,
}

pub(super) struct Forms<'a> {
    pub model: &'a Model,
    /// For each element: its own forms, and then those of its substitutes.
    by_element: Vec<Vec<Form>>,
    type_costs: Vec<u64>,
    group_costs: HashMap<usize, u64>,
}

/// Tells apart things that the model holds.
pub(super) fn address<T: ?Sized>(thing: &T) -> usize {
    std::ptr::from_ref(thing).addr()
}

impl<'a> Forms<'a> {
    pub fn new(model: &'a Model) -> Self {
        let by_element = (model.elements.iter().zip(0..))
            .map(|(element, id)| {
                let all = [id].into_iter().chain(element.substitutes.iter().copied());
                all.flat_map(|id| own_forms(model, id)).collect()
            })
            .collect();
        let type_costs = vec![ENDLESS; model.types.len()];
        let mut forms = Self { model, by_element, type_costs, group_costs: HashMap::new() };
        while forms.lower_costs() {}
        forms
    }

    /// One round towards the least costs. It tells whether any fell.
    fn lower_costs(&mut self) -> bool {
        self.group_costs.clear();
        let mut has_fallen = false;
        for (index, of_type) in self.model.types.iter().enumerate().rev() {
            let cost = match &of_type.content {
                Content::Elements { particle, .. } => {
                    self.cost_groups(particle);
                    self.particle_cost(particle)
                }
                _ => 0,
            };
            has_fallen |= cost < std::mem::replace(&mut self.type_costs[index], cost);
        }
        has_fallen
    }

    fn cost_groups(&mut self, particle: &Particle) {
        if let Term::Group(group) = &particle.term
            && !self.group_costs.contains_key(&address::<Group>(group))
        {
            group.particles.iter().for_each(|inner| self.cost_groups(inner));
            let costs = group.particles.iter().map(|inner| self.particle_cost(inner));
            let cost = match group.compositor {
                Compositor::Choice => costs.min().unwrap_or(ENDLESS),
                _ => costs.fold(0, u64::saturating_add),
            };
            self.group_costs.insert(address::<Group>(group), cost);
        }
    }

    pub fn of(&self, element: ElementId) -> &[Form] {
        &self.by_element[element as usize]
    }

    /// The forms of the global elements that a wildcard takes. BizTalk's properties are declared
    /// as elements, but are none.
    pub fn taken_by(&self, wildcard: &Wildcard) -> impl Iterator<Item = Form> {
        let is_taken = |element: &Element| {
            element.is_global
                && wildcard.takes(Some(element.name.uri))
                && !is_property_schema(&self.model.files[element.site.file as usize])
        };
        (self.model.elements.iter().zip(0..))
            .filter(move |(element, _)| is_taken(element))
            .flat_map(|(_, id)| self.of(id).iter().copied().filter(move |form| form.element == id))
    }

    pub fn form_cost(&self, form: Form) -> u64 {
        self.type_costs[form.of_type as usize].saturating_add(1)
    }

    pub fn term_cost(&self, term: &Term) -> u64 {
        let least = match term {
            Term::Element(id) => self.of(*id).iter().map(|form| self.form_cost(*form)).min(),
            Term::Any(wildcard) if wildcard.processing == Processing::Strict => {
                self.taken_by(wildcard).map(|form| self.form_cost(form)).min()
            }
            Term::Any(wildcard) => (wildcard.is_negated || !wildcard.uris.is_empty()).then_some(1),
            Term::Group(group) => self.group_costs.get(&address::<Group>(group)).copied(),
        };
        least.unwrap_or(ENDLESS)
    }

    /// Follows what is required down to the element that cannot be.
    pub fn why_endless(&self, mut id: ElementId) -> String {
        let mut seen = Vec::new();
        loop {
            let name = &self.model.elements[id as usize].name.local;
            let Some(form) = self.of(id).first() else {
                return format!(
                    "`{name}` or its type is abstract, and nothing can stand in for it"
                );
            };
            if seen.contains(&id) {
                return format!("`{name}` must contain itself, without end");
            }
            seen.push(id);
            let mut next = match &self.model.types[form.of_type as usize].content {
                Content::Elements { particle, .. } => Some(particle),
                _ => None,
            };
            while let Some(Term::Group(group)) = next.map(|particle| &particle.term) {
                next = group.particles.iter().find(|inner| self.particle_cost(inner) == ENDLESS);
            }
            match next.map(|particle| &particle.term) {
                Some(Term::Element(inner)) => id = *inner,
                Some(_) => {
                    return format!(
                        "the wildcard in `{name}` needs an element from a further schema"
                    );
                }
                None => return format!("`{name}` has a choice of nothing"),
            }
        }
    }

    pub fn particle_cost(&self, particle: &Particle) -> u64 {
        match particle.min {
            0 => 0,
            min => self.term_cost(&particle.term).saturating_mul(min.into()),
        }
    }
}

fn own_forms(model: &Model, id: ElementId) -> Vec<Form> {
    let element = &model.elements[id as usize];
    let (declared, form) =
        (&model.types[element.of_type as usize], |of_type| Form { element: id, of_type });
    if element.is_abstract {
        return Vec::new();
    } else if !declared.is_abstract {
        return vec![form(element.of_type)];
    }
    let blocked = Derivations {
        extension: element.block.extension || declared.block.extension,
        restriction: element.block.restriction || declared.block.restriction,
        substitution: false,
    };
    // A type that has been redefined is no longer the one that its name stands for.
    let is_named = |id: TypeId| {
        model.types[id as usize].name.as_ref().is_some_and(|name| {
            let all = model.globals[name.uri as usize].types.get(&name.local);
            all.is_some_and(|all| {
                matches!(all[..], [(_, only)] if only == id)
                    || all.contains(&(element.site.file, id))
            })
        })
    };
    (0..model.types.len() as TypeId)
        .filter(|id| !model.types[*id as usize].is_abstract && is_named(*id))
        .filter(|id| model.derives(*id, element.of_type, blocked))
        .map(form)
        .collect()
}
