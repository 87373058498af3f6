//! What a check says of an invalid document.

use std::io::Read;
use std::num::NonZero;

use xsluice::{ErrorKind, Input, Router};

use super::{faults, schema};

pub const ORDERS: &str = "
<xs:element name='Batch'>
  <xs:complexType><xs:sequence>
    <xs:element name='Sender' type='xs:string'/>
    <xs:element name='Order' maxOccurs='unbounded'><xs:complexType>
      <xs:sequence>
        <xs:element name='Date' type='xs:date'/>
        <xs:element name='Note' type='xs:string' minOccurs='0'/>
        <xs:element name='Total' type='xs:decimal' nillable='true'/>
      </xs:sequence>
      <xs:attribute name='id' type='xs:int' use='required'/>
      <xs:attribute name='follows' type='xs:int'/>
    </xs:complexType></xs:element>
  </xs:sequence></xs:complexType>
  <xs:key name='order'><xs:selector xpath='Order'/><xs:field xpath='@id'/></xs:key>
  <xs:keyref name='earlier' refer='order'><xs:selector xpath='Order'/><xs:field xpath='@follows'/></xs:keyref>
</xs:element>";

pub fn order(id: usize) -> String {
    format!("<Order id='{id}'><Date>2027-01-02</Date><Total>1.50</Total></Order>\n")
}

#[test]
fn every_fault_is_given_in_file_order_with_its_place_and_path() {
    let document = "<Batch xmlns:i='http://www.w3.org/2001/XMLSchema-instance'><Sender/>
<Order id='1' follows='9'><Date>2027-01-02</Date><Total i:nil='true'/></Order>
<Order id='01' follows='5'><Date>2027-01-02</Date><Total>x</Total></Order>
<Order id='3' colour='red'><Total>1</Total></Order>
<Order id='4'>  text<Date>2027-01-02</Date></Order>
<Order id='5'><Date xmlns='urn:x'/><Date>2027-01-02</Date><Total i:nil='1'>2</Total></Order>
</Batch>";
    assert_eq!(
        faults(&schema(ORDERS), document),
        [
            "2:1: /Batch/Order: found \"9\", expected a value that the key `order` has",
            "3:1: /Batch/Order: found \"01\" again, expected a value that is unique, as `order` requires",
            "3:51: /Batch/Order/Total: found \"x\", expected a decimal",
            "4:1: /Batch/Order/@colour: found the attribute `colour`, expected `id` or `follows`",
            "4:28: /Batch/Order/Total: found the element `Total`, expected `Date`",
            "5:17: /Batch/Order: found text, expected only elements",
            "5:51: /Batch/Order: found the end of `Order`, expected `Note` or `Total`",
            "6:15: /Batch/Order/Date: found the element `Date` in the namespace urn:x, expected `Date` in no namespace",
            "6:76: /Batch/Order/Total: found content, expected an empty element, since it is marked xsi:nil",
        ]
    );
}

#[test]
fn a_check_stops_at_its_limit_and_at_a_malformed_place() {
    let router = Router::builder().validate(schema(ORDERS)).build().unwrap();
    let document = format!("<Batch><Sender/>{}</Batc>", order(1).repeat(6));
    let check = |most| {
        let inputs = [Input::bytes("a", document.as_bytes()), Input::bytes("b", b"<Bach/>")];
        router.job(inputs).max_errors(NonZero::new(most).unwrap()).check().unwrap()
    };
    let kinds = |report: &xsluice::Report| {
        report.failures.iter().map(|error| error.kind() == ErrorKind::Invalid).collect::<Vec<_>>()
    };
    assert_eq!((kinds(&check(2)), check(2).abandoned_inputs), (vec![true; 3], 1));
    let all = check(5);
    assert_eq!(
        (kinds(&all), all.failed_inputs, all.abandoned_inputs),
        (vec![true, true, true, true, true, false, true], 2, 0)
    );
    assert_eq!(
        all.failures[6].help(),
        Some("the nearest that is declared is `Batch` in no namespace")
    );
}

#[test]
fn a_value_is_checked_in_pieces_past_the_limit_of_a_string() {
    let schema = schema(
        "<xs:element name='b' type='xs:base64Binary'/><xs:element name='n' type='xs:decimal'/>",
    );
    let mut limits = xsluice::Limits::default();
    limits.value = 100_000;
    let router = Router::builder().limits(limits).validate(schema).build().unwrap();
    let check = |name: &str, end: &str| {
        let (start, end) = (format!("<{name}>"), format!("{end}</{name}>"));
        let stream =
            start.as_bytes().chain(std::io::repeat(b'1').take(4 << 20)).chain(end.as_bytes());
        router.job([Input::reader("in.xml", stream)]).check().unwrap().failures.pop()
    };
    assert!(check("b", "\nAA==").is_none());
    assert_eq!(
        check("b", "!").map(|error| (error.kind(), error.place().unwrap().column)),
        Some((ErrorKind::Invalid, 1))
    );
    assert_eq!(check("n", "").map(|error| error.kind()), Some(ErrorKind::Limit));
}

#[test]
fn ids_are_unique_and_references_may_point_ahead() {
    let schema = schema(
        "<xs:element name='e'><xs:complexType><xs:sequence><xs:element ref='e' minOccurs='0' maxOccurs='unbounded'/></xs:sequence>
           <xs:attribute name='id' type='xs:ID'/><xs:attribute name='to' type='xs:IDREFS'/></xs:complexType></xs:element>",
    );
    assert_eq!(
        faults(&schema, "<e to='b c'>\n<e id='a'/>\n<e id=' b ' to='a'/>\n<e id='a'/></e>"),
        [
            "1:1: /e/@to: found \"c\", expected an ID that some element has",
            "4:1: /e/e/@id: found \"a\" again, expected an ID that no other element has",
        ]
    );
}
