//! Receive ports and their locations, send ports, and groups.

use std::collections::HashSet;

use super::binding::{self, Properties, name_of};
use super::converter::{Converter, valid_name};
use super::document::{Section, Table, Value};
use super::report::ItemKind;
use crate::project::{Kind, Markup};
use crate::write::unique_name;

// The children that are read, or that mean nothing outside BizTalk's console.
const OF_ALL: &str = "Description ApplicationName";
const OF_RECEIVE_PORTS: &str = "ReceiveLocations Transforms OutboundTransforms RouteFailedMessage \
    TransmitPipeline SendPipelineData";
const OF_LOCATIONS: &str = "Address PublicAddress Primary Enable ReceivePipeline ReceivePipelineData \
    SendPipeline SendPipelineData ReceiveHandler";
const OF_SEND_PORTS: &str = "TransmitPipeline SendPipelineData PrimaryTransport SecondaryTransport \
    ReceivePipeline ReceivePipelineData Filter Transforms InboundTransforms OrderedDelivery Priority \
    StopSendingOnFailure RouteFailedMessage DynamicSendHandlers";

impl Converter<'_> {
    /// The port, and then its locations.
    pub fn receive_port(&mut self, port: &Markup) -> Vec<Section> {
        let (mut keys, name) = (Table::default(), self.item.name.clone());
        let (locations, is_two_way) =
            (port.all("ReceiveLocations/ReceiveLocation"), self.is_set(port, "IsTwoWay"));
        if locations.is_empty() {
            self.refuse("it has no location");
        }
        if self.maps(port, "Transforms", &mut keys) {
            // They promote from the maps' results.
            keys.set_some("schema", self.all_schemas());
        }
        keys.set_if("route-failures", self.is_set(port, "RouteFailedMessage"));
        if is_two_way {
            keys.set("reply", Value::Table(self.reply(port, &locations)));
        }
        self.refuse_others(port, OF_RECEIVE_PORTS);
        let (mut sections, mut taken) =
            (vec![self.finish(port, &["receive"], keys)], HashSet::new());
        for location in locations {
            let own = unique_name(&valid_name(name_of(location)), &mut taken);
            self.start(ItemKind::Location, location, &own);
            let mut keys = self.source(location, is_two_way);
            let is_enabled = self.flag("Enable", location.value("Enable"));
            keys.set_some("enabled", is_enabled.filter(|is_enabled| !is_enabled));
            if is_enabled == Some(false) {
                self.note("it is disabled, as it was in BizTalk");
            }
            self.schedule(location, &mut keys);
            self.receive_pipeline(location, &mut keys);
            self.refuse_others(location, OF_LOCATIONS);
            sections.push(self.finish(location, &["receive", &name, "location"], keys));
        }
        sections
    }

    fn reply(&mut self, port: &Markup, locations: &[&Markup]) -> Table {
        let mut pipelines = Vec::new();
        for location in locations {
            let is_own = location.first("SendPipeline").is_some_and(|it| !name_of(it).is_empty());
            pipelines.push(match is_own {
                true => self.send_pipeline(location, "SendPipeline"),
                false => self.send_pipeline(port, "TransmitPipeline"),
            });
        }
        pipelines.dedup();
        if pipelines.len() > 1 {
            self.refuse("its locations reply through different pipelines, and a port has only one");
        }
        let mut keys = pipelines.into_iter().next().unwrap_or_default();
        self.maps(port, "OutboundTransforms", &mut keys);
        keys
    }

    pub fn send_port(&mut self, port: &Markup) -> Section {
        let (is_two_way, primary) = (self.is_set(port, "IsTwoWay"), port.first("PrimaryTransport"));
        let mut keys = Table::default();
        if self.flag("IsStatic", port.attribute("IsStatic")) == Some(false) {
            self.refuse(
                "a dynamic port needs `to`, the folder or URL that its addresses lie under",
            );
            keys.set("dynamic", true);
            keys.set_if("two-way", is_two_way);
        } else {
            keys = self.destination(primary.unwrap_or(&Markup::default()), is_two_way);
        }
        let window = primary.and_then(|own| self.window(own, ""));
        keys.set_some("window", window.clone());
        self.maps(port, "Transforms", &mut keys);
        keys.0.extend(self.send_pipeline(port, "TransmitPipeline").0);
        if [port].into_iter().chain(primary).any(|own| self.is_set(own, "OrderedDelivery")) {
            keys.set("ordered", true);
            keys.set("stop-on-failure", self.is_set(port, "StopSendingOnFailure"));
        }
        let priority = self.number("Priority", port.value("Priority"));
        keys.set_some("priority", priority.filter(|&own| own != 5).map(Value::Number));
        keys.set_if("route-failures", self.is_set(port, "RouteFailedMessage"));
        if let Some(backup) =
            port.first("SecondaryTransport").filter(|it| it.value("Address").is_some())
        {
            keys.set("backup", Value::Table(self.destination(backup, is_two_way)));
            if self.window(backup, "").is_some_and(|own| Some(own) != window) {
                self.refuse("its backup transport has a service window of its own");
            }
        }
        if is_two_way {
            let mut response = Table::default();
            self.receive_pipeline(port, &mut response);
            if self.maps(port, "InboundTransforms", &mut response) {
                self.promote_from_results(&mut response);
            }
            keys.set("response", Value::Table(response));
        }
        self.refuse_others(port, OF_SEND_PORTS);
        self.finish(port, &["send"], keys)
    }

    /// A response has one `schema` for its pipeline and for its maps' results.
    fn promote_from_results(&mut self, response: &mut Table) {
        let Some(all) = self.all_schemas() else { return };
        match response.0.iter().find(|own| own.0 == "schema") {
            None => response.set("schema", all),
            Some((_, own)) if *own == all => {}
            Some(_) => self.refuse("its response's `schema` must also list its maps' targets"),
        }
    }

    pub fn group(&mut self, group: &Markup) -> Section {
        let members = group.all("SendPorts/SendPortRef").into_iter();
        let mut keys = Table::default();
        keys.set(
            "ports",
            Value::texts(members.map(|own| self.renamed(ItemKind::SendPort, name_of(own)))),
        );
        self.refuse_others(group, "SendPorts Filter");
        self.finish(group, &["group"], keys)
    }

    /// The filter of the current send port or group.
    pub fn subscription(&mut self, subscriber: &Markup) -> Option<String> {
        let filter = self.filter(subscriber);
        if self.item.kind != ItemKind::SendPort {
            return filter;
        }
        let is_in_group = self.root.all(binding::GROUPS).into_iter().any(|group| {
            let mut members = group.all("SendPorts/SendPortRef").into_iter();
            members.any(|own| self.renamed(ItemKind::SendPort, name_of(own)) == self.item.name)
        });
        match (&filter, is_in_group) {
            (Some(_), true) => {
                self.note("what both it and its group match is sent once, not twice")
            }
            (None, false) if self.item.reasons.is_empty() => {
                self.note("it has no filter and is in no group, so it gets nothing");
                return Some("false".to_owned());
            }
            _ => {}
        }
        filter
    }

    /// Says whether the port has any.
    fn maps(&mut self, port: &Markup, list: &str, keys: &mut Table) -> bool {
        let (maps, mut paths) = (port.all(&format!("{list}/Transform")), Vec::new());
        for map in &maps {
            let name = map.attribute("FullName").or(map.attribute("AssemblyQualifiedName"));
            match self.find(Kind::Map, name.unwrap_or_default()) {
                Ok(path) => paths.push(self.relative(&path)),
                Err(reason) => self.refuse(reason),
            }
        }
        if !paths.is_empty() {
            self.has_maps = true;
            keys.set("map", Value::texts(paths));
        }
        !maps.is_empty()
    }

    /// Refuses any setting but those that are `known`, such as a certificate or authentication.
    fn refuse_others(&mut self, element: &Markup, known: &str) {
        let is_known = |name: &str| {
            let is_of_location =
                name.starts_with("ReceiveLocation") || name.starts_with("Schedule");
            is_of_location
                || [OF_ALL, known].iter().any(|it| it.split_whitespace().any(|own| own == name))
        };
        let value = |own: &Markup| {
            let is_certificate = own.attribute("ThumbPrint").is_some_and(|it| !it.is_empty());
            if is_certificate || !own.children.is_empty() { "true" } else { own.text() }.to_owned()
        };
        let others = element.children.iter().filter(|own| !is_known(&own.name));
        let others = Properties(others.map(|own| (own.name.clone(), value(own))).collect());
        self.close("it", others, "Tracking");
    }
}
