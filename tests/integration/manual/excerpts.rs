//! The manual's Rust, with what it takes to run.

use std::error::Error;

use xsluice::component::{
    Compress, Content, Decompress, Message, ReceivePipeline, ResolveParty, SendPipeline,
    XmlAssembler,
};
use xsluice::host::Application;
use xsluice::{Map, Router, Schema};

use crate::commands::sandbox::Sandbox;

#[test]
fn pipelines() -> Result<(), Box<dyn Error>> {
    let mut out = Vec::new();

    let schema = Schema::from_files(["corpus/schemas/shipping"])?;
    let router = Router::builder().schema(schema.clone()).validate(schema.clone()).build()?;
    let receive = ReceivePipeline::builder()
        .decode(Decompress::new())
        .disassemble(router)
        .resolve_party(ResolveParty::by("Depot", [("Leeds", "North")])?.otherwise("Other"))
        .recoverable(true)
        .build();
    let manifest = Message::new("manifest.xml", Content::from_file("corpus/schemas/manifest.xml"));
    let interchange = receive.receive_all(manifest)?;

    let send = SendPipeline::builder()
        .assemble(XmlAssembler::with_schema(schema)?.encoding("ISO-8859-1")?)
        .encode(Compress::gzip())
        .build();
    for message in send.send_batch(interchange.documents)? {
        message.content().write_to(&mut out)?;
    }

    let mut sent = Vec::new();
    std::io::copy(&mut flate2::read::MultiGzDecoder::new(&*out), &mut sent)?;
    let sent = String::from_utf8_lossy(&sent);
    assert!(sent.contains("ISO-8859-1") && sent.contains("Bath"), "{sent}");
    Ok(())
}

#[test]
fn external_assemblies() -> Result<(), Box<dyn Error>> {
    let dir = Sandbox::new().and_map(
        "<xsl:output method='text'/><xsl:template match='/' xmlns:t='urn:t'>\
         <xsl:value-of select='t:Shout(string(.))'/></xsl:template>",
    );
    dir.write(
        "map_extxml.xml",
        "<ExtensionObjects><ExtensionObject Namespace='urn:t' AssemblyName='Acme' \
         ClassName='Acme.Maps.Text'/></ExtensionObjects>",
    );
    dir.write("app.toml", "[receive.in]\nfrom = 'in/'\nmap = 'map.xsl'");
    let (map_file, app_file) = (dir.path("map.xsl"), dir.path("app.toml"));

    let maps = Map::builder().assembly_function("Acme.Maps.Text", "Shout", |given| {
        Ok(given[0].text().to_uppercase().into())
    });
    let map = maps.clone().file(map_file)?;
    let application = Application::loader().maps(maps).file(app_file)?;

    drop(application);
    assert_eq!(map.apply(b"<a>hey</a>")?, b"HEY");
    Ok(())
}
