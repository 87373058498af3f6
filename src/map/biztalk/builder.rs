//! How a caller binds what a BizTalk map needs from outside.

use std::path::Path;
use std::sync::Arc;

use jiff::civil::DateTime;
use jiff::tz::TimeZone;

use super::lookup::{Database, Lookup};
use super::{namespace_of, objects};
use crate::error::{Error, Result, printable};
use crate::input::Input;
use crate::map::extension::Outcome;
use crate::map::{MapBuilder, MapValue};

impl MapBuilder {
    /// Answers the Database Lookup functoids of one connection. `connection` is the whole connection
    /// string, the name of the database or server in it, or `*` for any that has no other source.
    /// See [`Lookup`] for an example.
    pub fn lookup(mut self, connection: &str, source: impl Lookup + 'static) -> Self {
        self.biztalk.databases.push(Database::new(connection, Arc::new(source)));
        self
    }

    /// Stands in for a method of a .NET class, named with its namespace, that a Scripting functoid or
    /// a stylesheet calls. It is pure, like a [`function`](Self::function).
    ///
    /// ```
    /// let map = xsluice::Map::builder()
    ///     .extension_object("urn:helpers", "Acme.Text")
    ///     .assembly_function("Acme.Text", "Shout", |given| Ok(given[0].text().to_uppercase().into()))
    ///     .bytes("shout.xsl", br#"
    ///       <xsl:stylesheet version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform" xmlns:h="urn:helpers">
    ///         <xsl:output method="text"/>
    ///         <xsl:template match="/"><xsl:value-of select="h:Shout(a)"/></xsl:template>
    ///       </xsl:stylesheet>"#)?;
    /// assert_eq!(map.apply(b"<a>hey</a>")?, b"HEY");
    /// # Ok::<(), xsluice::Error>(())
    /// ```
    pub fn assembly_function(
        self,
        class: &str,
        method: &str,
        function: impl Fn(&[MapValue]) -> Outcome + Send + Sync + 'static,
    ) -> Self {
        self.function(&namespace_of(class), method, function)
    }

    /// The same for a method that keeps state, like a [`stateful_function`](Self::stateful_function).
    pub fn stateful_assembly_function<S: Default + 'static>(
        self,
        class: &str,
        method: &str,
        function: impl Fn(&mut S, &[MapValue]) -> Outcome + Send + Sync + 'static,
    ) -> Self {
        self.stateful_function(&namespace_of(class), method, function)
    }

    /// Says that a stylesheet's functions in `namespace` are the methods of `class`.
    pub fn extension_object(mut self, namespace: &str, class: &str) -> Self {
        self.biztalk.classes.insert(namespace.into(), class.into());
        self
    }

    /// The same for each object in one of BizTalk's extension-object files.
    pub fn extension_objects(self, path: impl AsRef<Path>) -> Result<Self> {
        self.objects_in(Input::file(path.as_ref()))
    }

    fn objects_in(mut self, input: Input<'_>) -> Result<Self> {
        self.biztalk.classes.extend(objects::read(input).map_err(Error::of_configuration)?);
        Ok(self)
    }

    /// For tests: stops the clock of functoids and C# at `now`, such as `2024-02-29T08:30:00`, which
    /// is both local time and UTC. GUIDs then count up from 1 in each run.
    pub fn fixed_clock(mut self, now: &str) -> Result<Self> {
        let time = now.parse::<DateTime>().and_then(|time| time.to_zoned_datetime(TimeZone::UTC));
        self.biztalk.fixed_clock = Some(time.map_err(|_| {
            Error::usage(format!("`{}` is not a date and time", printable(now)))
                .with_help("write it as 2024-02-29T08:30:00")
        })?);
        Ok(self)
    }

    /// Takes in the extension objects that BizTalk has left in or beside a file. If that is a
    /// `.btm.cs`, returns its stylesheet too.
    pub(in crate::map) fn prepare_for(self, path: &Path) -> Result<(Self, Option<String>)> {
        if path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("cs")) {
            let built = objects::Built::read(path)?;
            let name = path.display().to_string();
            let builder = self.objects_in(Input::bytes(&name, built.objects.as_bytes()))?;
            return Ok((builder, Some(built.stylesheet)));
        }
        let mut beside = path.with_extension("").into_os_string();
        beside.push("_extxml.xml");
        if !Path::new(&beside).is_file() {
            return Ok((self, None));
        }
        let given = self.biztalk.classes.clone();
        let mut builder = self.extension_objects(beside)?;
        builder.biztalk.classes.extend(given);
        Ok((builder, None))
    }
}
