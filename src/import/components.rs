//! BizTalk's own pipeline components, as ours.

use super::binding::Properties;
use super::converter::Converter;
use super::document::{Table, Value};
use super::pipelines::{MICROSOFT, Step};

/// What the designer keeps for itself.
const DERIVED: [&str; 3] =
    ["HiddenProperties", "EnvelopeSpecTargetNamespaces", "DocumentSpecTargetNamespaces"];

/// Settings that do nothing without a signature, encryption or a party.
const IDLE: &str =
    "ValidateCRL AddSigningCertToMessage EncryptionAlgorithm AllowBySID AllowByCertName";

impl Converter<'_> {
    /// The table for a component, which starts with its name.
    pub fn component(&mut self, step: Step) -> Option<Table> {
        let (mut keys, mut properties) = (Table::default(), step.properties);
        let (name, own) = (step.name.strip_prefix(MICROSOFT).unwrap_or_default(), &mut properties);
        match name {
            "XmlDasmComp" => self.xml_disassembler(name, own, &mut keys),
            "XmlAsmComp" => self.xml_assembler(name, own, &mut keys),
            "XmlValidator" => {
                keys.set("component", "validate");
                keys.set_some("schema", self.documents(name, own.take("DocumentSpecName")));
            }
            "FFDasmComp" => {
                self.schemas.are_divided = true;
                self.flat_file(name, own, &mut keys);
                keys.set_if(
                    "validate",
                    self.take_flag(own, "ValidateDocumentStructure") == Some(true),
                );
            }
            "FFAsmComp" => {
                self.flat_file(name, own, &mut keys);
                keys.set_some("encoding", target_charset(own));
            }
            "JsonDecoder" => {
                keys.set("component", "json");
                let namespace =
                    own.take("RootNodeNamespace").map(|uri| uri + "#").unwrap_or_default();
                keys.set_some("root", own.take("RootNode").map(|root| namespace + &root));
            }
            "JsonEncoder" => {
                keys.set("component", "json");
                keys.set_some("schema", self.all_schemas());
                keys.set_if(
                    "no-outer-object",
                    self.take_flag(own, "RemoveOuterEnvelope") == Some(true),
                );
            }
            "MIME_SMIME_Decoder" => {
                keys.set("component", "mime");
                self.note("MIME is decoded, but S/MIME is neither decrypted nor verified");
            }
            "MIME_SMIME_Encoder" => {
                keys.set("component", "mime");
                match own.take("ContentTransferEncoding").map(|it| it.to_lowercase()).as_deref() {
                    None | Some("base64") => {}
                    Some("binary") => keys.set("binary", true),
                    Some(other) => self.refuse(format!("{name}: there is no {other} encoding")),
                }
            }
            // Without parties it does nothing, and the report lists those.
            "PartyRes" => {}
            _ => {
                self.refuse(format!("the pipeline component `{}` is missing", step.name));
                keys.set("component", step.name.as_str());
                return Some(keys);
            }
        }
        DERIVED.iter().for_each(|name| drop(properties.take(name)));
        self.close(name, properties, IDLE);
        Some(keys).filter(|keys| !keys.0.is_empty())
    }

    /// The schemas in `list`, or without one all of them.
    fn documents(&mut self, owner: &str, list: Option<String>) -> Option<Value> {
        let Some(list) = list else { return self.all_schemas() };
        let paths = self.named_schemas(owner, &list);
        self.some_schemas(paths)
    }

    fn xml_disassembler(&mut self, name: &str, own: &mut Properties, keys: &mut Table) {
        keys.set("component", "xml");
        let lists = [(own.take("DocumentSpecNames"), false), (own.take("EnvelopeSpecNames"), true)];
        if lists.iter().all(|(list, _)| list.is_none()) {
            keys.set_some("schema", self.all_schemas());
        } else {
            self.schemas.are_divided = true;
            let mut paths = Vec::new();
            for (list, of_envelopes) in lists {
                // An empty list lets BizTalk look among all schemas of its kind.
                let of_kind =
                    self.schemas.files.iter().filter(|it| it.is_envelope() == of_envelopes);
                paths.extend(match list {
                    None => of_kind.map(|file| file.artifact.path.clone()).collect(),
                    Some(list) => self.named_schemas(name, &list),
                });
            }
            self.report_schema_faults();
            keys.set_some("schema", self.some_schemas(paths));
        }
        keys.set_if("validate", self.take_flag(own, "ValidateDocument") == Some(true));
        keys.set_if(
            "allow-unrecognized",
            self.take_flag(own, "AllowUnrecognizedMessage") == Some(true),
        );
        if own.take("DtdProcessing").is_some_and(|how| !how.eq_ignore_ascii_case("parse")) {
            self.refuse(format!("{name} sets `DtdProcessing`, and a DTD is always applied"));
        }
    }

    fn xml_assembler(&mut self, name: &str, own: &mut Properties, keys: &mut Table) {
        keys.set("component", "xml");
        if own.take("DocumentSpecNames").is_some() {
            self.note(format!("{name} takes every type, not only its `DocumentSpecNames`"));
        }
        keys.set_some("schema", self.all_schemas());
        let mut envelopes = Vec::new();
        for envelope in own.take("EnvelopeDocSpecNames").unwrap_or_default().split('|') {
            let of_type = envelope.split(',').next().unwrap_or_default().trim();
            for path in self.named_schemas(name, envelope) {
                let root = of_type.split_once('+').map(|(_, root)| root);
                match self.schemas.get(&path).and_then(|file| file.envelope_type(root)) {
                    Some(found) => envelopes.push(found),
                    None => self.refuse(format!("{name}: `{of_type}` is no envelope that loads")),
                }
            }
        }
        keys.set_some("envelope", (!envelopes.is_empty()).then(|| Value::texts(envelopes)));
        keys.set_some("encoding", target_charset(own));
        for (key, property) in
            [("declaration", "AddXmlDeclaration"), ("byte-order-mark", "PreserveBom")]
        {
            keys.set_some(key, self.take_flag(own, property).filter(|is_on| !is_on));
        }
    }

    fn flat_file(&mut self, name: &str, own: &mut Properties, keys: &mut Table) {
        keys.set("component", "flat");
        keys.set_some("schema", self.documents(name, own.take("DocumentSpecName")));
        for (key, property) in [("header", "HeaderSpecName"), ("trailer", "TrailerSpecName")] {
            keys.set_some(
                key,
                own.take(property).and_then(|list| self.documents(name, Some(list))),
            );
        }
    }
}

/// The designer writes a code page beside the name, which may be one for people to read.
fn target_charset(own: &mut Properties) -> Option<String> {
    let (name, page) = (own.take("TargetCharset"), own.take("TargetCodePage"));
    let page = page.filter(|page| page != "0");
    let is_label = |name: &String| encoding_rs::Encoding::for_label(name.as_bytes()).is_some();
    let of_page =
        || codepage::to_encoding(page.as_ref()?.parse().ok()?).map(|it| it.name().to_owned());
    name.clone().filter(is_label).or_else(of_page).or(name).or(page)
}
