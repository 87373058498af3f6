//! A document/literal WSDL 1.1 at `?wsdl`, and its schemas at `?xsd=N`.

use hashbrown::HashMap;
use hyper::header::HOST;
use hyper::http::request::Parts;
use hyper::{StatusCode, Uri};

use super::Version;
use super::fault::quoted;
use super::operations::{Contract, Operation, Root};
use crate::adapter::Settings;
use crate::adapter::http::{Answer, url};
use crate::charset::Charset;
use crate::component::xml::{self, Writer};
use crate::error::Result;
use crate::message::{Content, Message, MessageId};
use crate::scan::{Event, XML_URI};
use crate::schema::model::{FileId, Model};
use crate::schema::promotion::is_property_schema;
use crate::uris::XSD;

const NAMESPACE: &str = "urn:xsluice:service";

pub(super) struct Description {
    uri: Uri,
    public_address: Option<String>,
    /// Stands for the address in the documents, since that depends on the request.
    mark: String,
    /// By their queries.
    documents: HashMap<String, String>,
}

impl Description {
    pub fn new(
        settings: &Settings<'_>,
        uri: &Uri,
        version: Version,
        contract: Option<&Contract>,
    ) -> Result<Self> {
        const KEY: &str = "public-address";
        let public_address = settings.text(KEY)?;
        if let Some(text) = &public_address {
            let uri = url::parse(text).map_err(|error| settings.blame(KEY, error))?;
            if url::user_info(&uri).is_some() || text.contains(['?', '#']) {
                return Err(settings.mistake(KEY, "it has a host, a port and a path, and no more"));
            }
        }
        let (mark, mut documents) = (MessageId::random().to_string(), HashMap::new());
        if let Some(contract) = contract.filter(|it| !it.operations.is_empty()) {
            let model = contract.schema.model();
            let is_listed = |id: &FileId| {
                let file = &model.files[*id as usize];
                file.is_given && !is_property_schema(file)
            };
            let mut wanted: Vec<_> = (0..model.files.len() as FileId).filter(is_listed).collect();
            documents.insert("wsdl".to_owned(), definitions(contract, &wanted, version, &mark));
            while let Some(id) = wanted.pop() {
                if let hashbrown::hash_map::Entry::Vacant(it) = documents.entry(format!("xsd={id}"))
                {
                    it.insert(schema(model, id, &mark, &mut wanted)?);
                }
            }
        }
        Ok(Self { uri: uri.clone(), public_address, mark, documents })
    }

    pub fn answer(&self, request: &Parts) -> Option<Answer> {
        let query = request.uri.query()?.to_ascii_lowercase();
        let missing = |why| Some(Answer::text(StatusCode::NOT_FOUND, why));
        match self.documents.get(&query) {
            Some(document) => {
                let address = quoted(&self.address(request));
                let document = document.replace(&self.mark, address.trim_matches('"'));
                Some(Answer::whole(StatusCode::OK, "text/xml; charset=utf-8", document))
            }
            None if query == "wsdl" => {
                missing("there is no WSDL: the location needs `schema`, and perhaps `operations`")
            }
            None if query.starts_with("xsd=") => missing("there is no such schema"),
            None => None,
        }
    }

    /// The host is the one that the client has asked for, if that is a plain name.
    fn address(&self, request: &Parts) -> String {
        let is_plain = |c: char| c.is_ascii_alphanumeric() || ".-_:[]".contains(c);
        let host = request.headers.get(HOST).and_then(|host| host.to_str().ok());
        let host = host.filter(|host| !host.is_empty() && host.chars().all(is_plain));
        match (&self.public_address, self.uri.scheme_str().zip(host)) {
            (Some(address), _) => address.clone(),
            (None, Some((scheme, host))) => format!("{scheme}://{host}{}", self.uri.path()),
            (None, None) => url::shown(&self.uri),
        }
    }
}

fn definitions(contract: &Contract, files: &[FileId], version: Version, address: &str) -> String {
    let model = contract.schema.model();
    let [mut imports, mut messages, mut operations, mut bindings] = [const { String::new() }; 4];
    for id in files {
        let namespace = match &*model.uris[model.files[*id as usize].target as usize] {
            "" => String::new(),
            uri => format!(" namespace={}", quoted(uri)),
        };
        imports +=
            &format!("\n      <xs:import{namespace} schemaLocation=\"{address}?xsd={id}\"/>");
    }
    for Operation { name, action, request, response } in &contract.operations {
        operations += &format!("\n    <wsdl:operation name=\"{name}\">");
        bindings += &format!(
            "\n    <wsdl:operation name=\"{name}\">\n      <soap:operation soapAction={}/>",
            quoted(action)
        );
        for (way, root) in [("input", Some(request)), ("output", response.as_ref())] {
            let Some(Root { uri, local }) = root else { continue };
            let element = match &**uri {
                "" => format!("element=\"{local}\""),
                _ => format!("element=\"m:{local}\" xmlns:m={}", quoted(uri)),
            };
            messages += &format!(
                "\n  <wsdl:message name=\"{name}.{way}\"><wsdl:part name=\"body\" {element}/></wsdl:message>"
            );
            operations += &format!("\n      <wsdl:{way} message=\"tns:{name}.{way}\"/>");
            bindings += &format!("\n      <wsdl:{way}><soap:body use=\"literal\"/></wsdl:{way}>");
        }
        operations += "\n    </wsdl:operation>";
        bindings += "\n    </wsdl:operation>";
    }
    let soap = if version == Version::V11 { "soap" } else { "soap12" };
    format!(
        r#"<?xml version="1.0" encoding="UTF-8"?>
<wsdl:definitions xmlns:wsdl="http://schemas.xmlsoap.org/wsdl/" xmlns:soap="http://schemas.xmlsoap.org/wsdl/{soap}/"
    xmlns:xs="{XSD}" xmlns:tns="{NAMESPACE}" targetNamespace="{NAMESPACE}">
  <wsdl:types>
    <xs:schema targetNamespace="{NAMESPACE}">{imports}
    </xs:schema>
  </wsdl:types>{messages}
  <wsdl:portType name="Operations">{operations}
  </wsdl:portType>
  <wsdl:binding name="Binding" type="tns:Operations">
    <soap:binding style="document" transport="http://schemas.xmlsoap.org/soap/http"/>{bindings}
  </wsdl:binding>
  <wsdl:service name="Service">
    <wsdl:port name="Port" binding="tns:Binding"><soap:address location="{address}"/></wsdl:port>
  </wsdl:service>
</wsdl:definitions>
"#
    )
}

/// A schema without its comments, whose locations lead to `address`. Adds their files to `wanted`.
fn schema(model: &Model, id: FileId, address: &str, wanted: &mut Vec<FileId>) -> Result<String> {
    let file = &model.files[id as usize];
    let message = Message::new(&file.name, Content::from_bytes(&*file.text));
    let message = message.with_body(message.body().with_charset("UTF-8"));
    let (mut bytes, mut references) = (Vec::new(), file.references.iter());
    let mut writer = Writer::new(Charset::named("UTF-8")?, &mut bytes);
    let (mut depth, mut is_left_out) = (0, false);
    xml::read(&message, |event| {
        depth += usize::from(matches!(event, Event::Start(_)));
        match event {
            Event::Start(element)
                if depth == 2
                    && matches!(element.local_name(), "import" | "include" | "redefine") =>
            {
                let mut targets: Vec<_> =
                    references.next().into_iter().flatten().copied().collect();
                if targets.is_empty() && element.attributes().any(|it| it.value == XML_URI) {
                    let is_xml = |own: &crate::schema::model::File| *own.name == *XML_URI;
                    targets.extend(model.files.iter().position(is_xml).map(|at| at as FileId));
                }
                // Only an import can do without a location.
                is_left_out = targets.is_empty() && element.local_name() != "import";
                for at in 0..targets.len().max(usize::from(!is_left_out)) {
                    if at > 0 {
                        writer.end()?;
                    }
                    writer.start(element.name())?;
                    element.declarations().try_for_each(|(it, uri)| writer.declare(it, uri))?;
                    (element.attributes().filter(|it| it.name == "namespace"))
                        .try_for_each(|it| writer.attribute(it.name, it.value))?;
                    if let Some(to) = targets.get(at) {
                        writer.attribute("schemaLocation", &format!("{address}?xsd={to}"))?;
                    }
                }
                wanted.extend(targets);
            }
            Event::Comment { .. } | Event::Instruction { .. } => {}
            _ if is_left_out => {}
            _ => writer.event(event)?,
        }
        depth -= usize::from(matches!(event, Event::End));
        is_left_out &= depth > 1;
        Ok(())
    })?;
    writer.finish()?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}
