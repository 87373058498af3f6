//! Text that suits the name of its element or attribute.

use std::fmt::Write;

use fastrand::Rng;

const GIVEN: &[&str] = &["Ada", "Omar", "Mei", "Lars", "Priya", "Tomas", "Nia", "Hugo"];
const FAMILY: &[&str] = &["Berg", "Okafor", "Tanaka", "Silva", "Novak", "Clarke", "Haddad", "Roy"];
const CITIES: &[&str] = &["Lisbon", "Oslo", "Nairobi", "Osaka", "Denver", "Lyon", "Perth", "Leeds"];
const COUNTRIES: &[&str] = &["US", "DE", "GB", "FR", "JP", "NL", "BR", "SE"];
const CURRENCIES: &[&str] = &["EUR", "USD", "GBP", "JPY", "CHF", "SEK"];
const WORDS: &[&str] = &[
    "amber", "basic", "cable", "delta", "early", "frame", "green", "harbour", "island", "joint",
    "kernel", "large", "metal", "north", "office", "panel", "quick", "river", "steel", "timber",
];

/// What a name suggests that its value is.
#[derive(Clone, Copy)]
pub(super) enum Topic {
    OneOf(&'static [&'static str]),
    Person,
    Email,
    Phone,
    Street,
    Link,
    Date,
    Amount,
    Count,
    Number,
    Code,
    Prose,
    Words,
}

/// By a name's last word, with the abbreviations of ISO 20022.
const TOPICS: &[(&str, Topic)] = &[
    ("firstname givenname forename", Topic::OneOf(GIVEN)),
    ("lastname familyname surname", Topic::OneOf(FAMILY)),
    ("city cityname town twnnm", Topic::OneOf(CITIES)),
    ("country countrycode ctry ctryofres", Topic::OneOf(COUNTRIES)),
    ("currency currencycode currencyid ccy", Topic::OneOf(CURRENCIES)),
    ("email mail emailaddress emailadr", Topic::Email),
    ("phone telephone phonenumber fax telefax mobile", Topic::Phone),
    ("street streetname strtnm address adrline", Topic::Street),
    ("url uri link website", Topic::Link),
    ("date dt", Topic::Date),
    ("amount amt price total cost", Topic::Amount),
    ("quantity qty count age", Topic::Count),
    ("number nb no zip zipcode postcode postalcode pstcd", Topic::Number),
    ("id code cd ref reference key sku", Topic::Code),
    ("name nm customer", Topic::Person),
    ("description note comment comments text remark inf", Topic::Prose),
];

pub(super) fn pick<'a, T>(rng: &mut Rng, all: &'a [T]) -> &'a T {
    &all[rng.u32(..all.len() as u32) as usize]
}

impl Topic {
    pub fn of(name: &str) -> Self {
        let starts_word = |at: usize| {
            let (before, after) = name.split_at(at);
            !before.ends_with(char::is_alphabetic)
                || after.starts_with(char::is_uppercase) && !before.ends_with(char::is_uppercase)
        };
        let endings = name.char_indices().filter(|(at, _)| starts_word(*at));
        let mut endings = endings.map(|(at, _)| name[at..].replace(['_', '-'], "").to_lowercase());
        let topic = endings.find_map(|ending| {
            TOPICS.iter().find(|(words, _)| words.split(' ').any(|word| word == ending))
        });
        topic.map_or(Self::Words, |(_, topic)| *topic)
    }

    /// Appends ASCII.
    pub fn write(self, rng: &mut Rng, out: &mut String) {
        let mut word = |all: &[&'static str]| *pick(rng, all);
        match self {
            Self::OneOf(all) => out.push_str(word(all)),
            Self::Person => out.extend([word(GIVEN), " ", word(FAMILY)]),
            Self::Email => out.extend([word(WORDS), ".", word(WORDS), "@example.com"]),
            Self::Link => out.extend(["https://example.com/", word(WORDS)]),
            Self::Words => out.extend([word(WORDS), " ", word(WORDS)]),
            Self::Prose => {
                out.extend([word(WORDS), " ", word(WORDS), " for ", word(WORDS), " ", word(WORDS)]);
            }
            Self::Street => _ = write!(out, "{} {} Street", rng.u32(1..200), pick(rng, FAMILY)),
            Self::Phone => _ = write!(out, "+1-202-555-01{:02}", rng.u32(..100)),
            Self::Date => _ = write!(out, "2024-{:02}-{:02}", rng.u32(1..13), rng.u32(1..29)),
            Self::Amount => _ = write!(out, "{}.{:02}", rng.u32(1..1000), rng.u32(..100)),
            Self::Count => out.push_str(itoa::Buffer::new().format(rng.u32(1..50))),
            Self::Number => out.push_str(itoa::Buffer::new().format(rng.u32(10_000..100_000))),
            Self::Code => {
                out.extend([rng.uppercase(), rng.uppercase()]);
                out.push_str(itoa::Buffer::new().format(rng.u32(1000..10_000)));
            }
        }
    }
}
