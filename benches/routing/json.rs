//! Records of five fields between XML and JSON, with a schema and without.

use std::fmt::Write;
use std::io::sink;

use criterion::{Criterion, Throughput};
use xsluice::Schema;
use xsluice::component::{JsonDecoder, JsonEncoder};

const RECORDS: u64 = 100_000;
const SCHEMA: &str = "<schema xmlns='http://www.w3.org/2001/XMLSchema'
    targetNamespace='urn:example:flat' elementFormDefault='qualified'>
  <element name='Orders'><complexType><sequence>
    <element name='Order' maxOccurs='unbounded'><complexType><sequence>
      <element name='Id' type='string'/><element name='Date' type='string'/>
      <element name='Name' type='string'/><element name='Country' type='string'/>
      <element name='Total' type='string'/>
    </sequence></complexType></element>
  </sequence></complexType></element>
</schema>";

pub fn json(criterion: &mut Criterion) {
    let mut xml = String::from("<Orders xmlns='urn:example:flat'>");
    let mut random = fastrand::Rng::with_seed(1);
    for id in 0..RECORDS {
        let name = ["Acme", "Northwind Traders", "Smith, Jones and Sons", "Contoso Ltd"];
        let name = if id % 10 == 0 { "Müller &amp; Söhne" } else { name[random.usize(..4)] };
        let (day, total) = (random.u8(10..29), random.u32(..100_000));
        write!(
            xml,
            "<Order><Id>{id}</Id><Date>2026-03-{day}</Date><Name>{name}</Name>\
             <Country>DE</Country><Total>{total}.50</Total></Order>"
        )
        .unwrap();
    }
    xml += "</Orders>";

    let schema = Schema::from_bytes("orders.xsd", SCHEMA.as_bytes()).unwrap();
    let shaped = (JsonEncoder::with_schema(&schema), JsonDecoder::with_schema(&schema).unwrap());
    let mut group = criterion.benchmark_group("json");
    group.throughput(Throughput::Elements(RECORDS));
    for (label, (encoder, decoder)) in [("schema", shaped), ("no schema", Default::default())] {
        let mut json = Vec::new();
        encoder.convert("orders", xml.as_bytes(), &mut json).unwrap();
        group.bench_function(format!("from XML, {label}"), |bencher| {
            bencher.iter(|| encoder.convert("orders", xml.as_bytes(), sink()).unwrap())
        });
        group.bench_function(format!("to XML, {label}"), |bencher| {
            bencher.iter(|| decoder.convert("orders", &json[..], sink()).unwrap())
        });
    }
}
