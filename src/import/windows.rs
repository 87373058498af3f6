//! Service windows, and the dates between which a location works.

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;

use super::converter::Converter;
use super::document::Table;
use crate::project::Markup;

impl Converter<'_> {
    /// `prefix` starts the names of the owner's children.
    pub fn window(&mut self, owner: &Markup, prefix: &str) -> Option<String> {
        if !self.is_set(owner, &format!("{prefix}ServiceWindowEnabled")) {
            return None;
        }
        match owner.value("ScheduleTimeZone") {
            None => self.note("the binding's times of day are read as UTC"),
            Some("UTC") => {}
            Some(zone) => {
                self.refuse(format!("its window needs the IANA name of `{zone}`, not UTC"))
            }
        }
        let mut time = |name| {
            let time = self.moment(owner, &format!("{prefix}{name}"))?.time();
            Some(time.strftime(if time.second() == 0 { "%H:%M" } else { "%H:%M:%S" }).to_string())
        };
        Some(format!("{}-{} UTC", time("FromTime")?, time("ToTime")?))
    }

    pub fn schedule(&mut self, location: &Markup, keys: &mut Table) {
        let window = self.window(location, "ReceiveLocation");
        let is_daily = match location.value("ScheduleRecurrenceType") {
            None | Some("None") => true,
            Some("Day") => location.value("ScheduleRecurrenceInterval").is_none_or(|it| it == "1"),
            Some(_) => false,
        };
        if window.is_some() && !is_daily {
            self.refuse("its schedule leaves out some days, and a window opens on every one");
        }
        keys.set_some("window", window);
        for (key, name) in
            [("start-date", "ReceiveLocationStartDate"), ("stop-date", "ReceiveLocationEndDate")]
        {
            if self.is_set(location, &format!("{name}Enabled")) {
                keys.set_some(key, self.moment(location, name).map(|own| own.date().to_string()));
            }
        }
    }

    fn moment(&mut self, owner: &Markup, name: &str) -> Option<DateTime> {
        let text = owner.value(name).unwrap_or_default();
        let in_utc = text.parse::<Timestamp>().map(|own| TimeZone::UTC.to_datetime(own));
        let moment = in_utc.or_else(|_| text.parse()).ok();
        if moment.is_none() {
            self.refuse(format!("`{name}` is not a date and time"));
        }
        moment
    }
}
