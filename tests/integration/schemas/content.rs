//! Content models, against a matcher that tries every way.

use std::collections::BTreeSet;

use fastrand::Rng;
use xsluice::Router;

enum Term {
    Element(u8),
    Sequence(Vec<Particle>),
    Choice(Vec<Particle>),
}

struct Particle(Term, usize, Option<usize>);

impl Particle {
    fn random(rng: &mut Rng, depth: u32) -> Self {
        let children =
            |rng: &mut Rng| (0..rng.usize(1..4)).map(|_| Self::random(rng, depth + 1)).collect();
        let term = match rng.u32(
            ..if depth == 0 {
                2
            } else if depth < 3 {
                5
            } else {
                1
            },
        ) + 2 * u32::from(depth == 3)
        {
            0 => Term::Sequence(children(rng)),
            1 => Term::Choice(children(rng)),
            _ => Term::Element(rng.u8(b'a'..=b'c')),
        };
        let min = [0, 0, 1, 1, 1, 2, 3][rng.usize(..7)];
        Self(term, min, (rng.u32(..5) > 0).then(|| min.max(1) + rng.usize(..3) * rng.usize(..2)))
    }

    fn text(&self) -> String {
        let occurs = format!(
            "minOccurs='{}' maxOccurs='{}'",
            self.1,
            self.2.map_or("unbounded".into(), |max| max.to_string())
        );
        let group = |name, children: &[Self]| {
            format!(
                "<xs:{name} {occurs}>{}</xs:{name}>",
                children.iter().map(Self::text).collect::<String>()
            )
        };
        match &self.0 {
            Term::Element(name) => format!("<xs:element name='{}' {occurs}/>", *name as char),
            Term::Sequence(children) => group("sequence", children),
            Term::Choice(children) => group("choice", children),
        }
    }

    /// Where it can end in `word`, if it starts at any of `starts`.
    fn ends(&self, word: &[u8], mut starts: BTreeSet<usize>) -> BTreeSet<usize> {
        let mut ends = if self.1 == 0 { starts.clone() } else { BTreeSet::new() };
        for round in 1..=self.2.unwrap_or(self.1 + word.len()) {
            starts = match &self.0 {
                Term::Element(name) => starts
                    .iter()
                    .filter(|at| word.get(**at) == Some(name))
                    .map(|at| at + 1)
                    .collect(),
                Term::Sequence(children) => {
                    children.iter().fold(starts, |starts, child| child.ends(word, starts))
                }
                Term::Choice(children) => {
                    children.iter().flat_map(|child| child.ends(word, starts.clone())).collect()
                }
            };
            ends.extend(starts.iter().filter(|_| round >= self.1));
        }
        ends
    }

    fn write(&self, rng: &mut Rng, word: &mut Vec<u8>) {
        for _ in 0..rng.usize(self.1..=self.2.unwrap_or(self.1 + 2)) {
            match &self.0 {
                Term::Element(name) => word.push(*name),
                Term::Sequence(children) => {
                    children.iter().for_each(|child| child.write(rng, word))
                }
                Term::Choice(children) => children[rng.usize(..children.len())].write(rng, word),
            }
        }
    }
}

#[test]
fn random_models_accept_exactly_their_words() {
    let mut verdicts = [0; 2];
    for seed in 0..600 {
        let rng = &mut Rng::with_seed(seed);
        let model = Particle::random(rng, 0);
        let schema = super::schema(&format!(
            "<xs:element name='r'><xs:complexType>{}</xs:complexType></xs:element>",
            model.text()
        ));
        let mut session = Router::builder().validate(schema).build().unwrap().session();
        for _ in 0..12 {
            let mut word = Vec::new();
            model.write(rng, &mut word);
            word.truncate(24);
            match (rng.u32(..4), rng.usize(..=word.len())) {
                (0, at) => word.insert(at, rng.u8(b'a'..=b'c')),
                (1, at) if at < word.len() => _ = word.remove(at),
                _ => {}
            }
            let document = format!(
                "<r>{}</r>",
                word.iter().map(|name| format!("<{}/>", *name as char)).collect::<String>()
            );
            let is_valid = model.ends(&word, [0].into()).contains(&word.len());
            assert_eq!(
                session.route(document.as_bytes(), |_| Ok(())).is_ok(),
                is_valid,
                "{} on {document}",
                model.text()
            );
            verdicts[usize::from(is_valid)] += 1;
        }
    }
    assert!(verdicts.iter().all(|count| *count > 1000), "{verdicts:?}");
}

#[test]
fn large_bounds_are_counted_and_not_unrolled() {
    let check = |model: &str, count| {
        let schema = super::schema(&format!(
            "<xs:element name='r'><xs:complexType>{model}</xs:complexType></xs:element>"
        ));
        super::faults(&schema, &format!("<r>{}</r>", "<a/>".repeat(count)))
    };
    let flat = "<xs:sequence><xs:element name='a' maxOccurs='500'/></xs:sequence>";
    assert_eq!(check(flat, 500), [""; 0]);
    assert_eq!(
        check(flat, 501),
        ["1:2004: /r/a: found occurrence 501 of this element, expected at most 500"]
    );
    let nested = |max| {
        format!(
            "<xs:sequence maxOccurs='{max}'><xs:sequence maxOccurs='{max}'><xs:element name='a' maxOccurs='{max}'/></xs:sequence></xs:sequence>"
        )
    };
    assert_eq!(check(&nested(1_000_000), 3000), [""; 0]);
    assert_eq!((check(&nested(9), 729).len(), check(&nested(9), 730).len()), (0, 1));
}
