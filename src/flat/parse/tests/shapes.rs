use super::*;

fn table(third: &str) -> FlatFile {
    let row = fields("id") + &field("name", "", QUOTED) + &field("city", third, "");
    lines(&record("L", MANY, &by(","), &row))
}

#[test]
fn files_as_people_save_them_read_alike() {
    let expected = "R(L(id(1)name(a, \"é\")city(x))L(id(2)name()city(y &amp; z)))";
    let clean = "1,\"a, \"\"é\"\"\",x\r\n2,,y & z\r\n";
    let wide: Vec<u8> =
        format!("\u{FEFF}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(parsed(&table(""), wide), expected);
    for text in [
        clean.to_owned(),
        clean.replace("\r\n", "\n"),
        clean.replace("\r\n", "\r"),
        clean.replace("\r\n", "\r\n\r\n"),
        clean.trim_end().to_owned(),
        format!("\u{FEFF}\n{clean}\n \n\x1A"),
    ] {
        assert_eq!(parsed(&table(""), &text), expected, "{text:?}");
    }
}

#[test]
fn a_misfit_is_placed_and_explained() {
    for (text, expected) in [
        (
            &b"1,a,x\n2,b\n3,c,z\n"[..],
            "2:4: expected `,` and the field `city` of the record `L`, found the end of the line",
        ),
        (
            b"1,a,x\n2;b;y\n",
            "2:6: expected `,` and the field `name` of the record `L`, found the end of the file | the line is separated by `;`",
        ),
        (
            b"1,a,x\n2,\"b,y\n",
            "2:3: expected the field `name` of the record `L` to have a closing `\"`",
        ),
        (b"1,\"a\"b,x\n", "1:6: expected a delimiter after the closing"),
        (b"1,a,x\n2,b\x01,y\n", "2:4: the field `name` of the record `L` holds U+0001"),
        (b"1,a,x\n2,b,\xEF\xBF\xBF\n", "2:5: the field `city` of the record `L` holds U+FFFF"),
        (b"1,a,x\n2,b,\xE9t\n", "2:5: the field `city` of the record `L` is not valid UTF-8"),
        (b"", "1:1: expected"),
    ] {
        let found = refused(&table(""), text);
        assert!(found.starts_with(expected), "{found}");
    }
}

#[test]
fn another_separator_or_a_title_never_becomes_a_record() {
    let lenient =
        lines(&record("L", MANY, &by(","), &(fields("id") + &field("name", OPTIONAL, ""))));
    assert!(refused(&lenient, "1;a\n2;b\n").starts_with("1:1: the line is separated by `;`"));
    for text in ["Stock list\n1,a\n2,b\n", "ID,Name\n1,a\n", "Nummer,Preis\n1,2.5\n2,3\n"] {
        assert!(refused(&lenient, text).starts_with("1:1: the first line is a title"), "{text}");
    }
    assert_eq!(parsed(&lenient, "none,a\n2\n"), "R(L(id(none)name(a))L(id(2)))");
}

#[test]
fn tags_orders_and_repeats() {
    let line = |info: &str| lines(&record("L", "", &format!("{info} {}", by("|")), &fields("a b")));
    assert_eq!(parsed(&line("tag_name='LN'"), "LN|7|x|y"), "R(L(a(7)b(x|y)))");
    assert_eq!(parsed(&line("tag_name='LN|' child_order='infix'"), "LN|7|x"), "R(L(a(7)b(x)))");
    assert_eq!(
        parsed(&line("child_order='postfix'"), "7|x|\n8||"),
        "R(L(a(7)b(x)))\nR(L(a(8)b()))"
    );
    let info = by("||") + " repeating_delimiter_type='char' repeating_delimiter='~'";
    let repeats = format("", &record("R", "", &info, &(field("a", MANY, "") + &fields("b"))));
    assert_eq!(parsed(&repeats, "1~~3|||x~y"), "R(a(1)a()a(3)b(|x~y))");
}

#[test]
fn escapes_and_pads() {
    let info = by(";") + " escape_char_type='char' escape_char='?'";
    let number =
        field("n", "type='xs:int'", "justification='right' pad_char_type='char' pad_char='0'");
    let line = format("", &record("R", "", &info, &(fields("a") + &number + &fields("b"))));
    assert_eq!(
        parsed(&line, "a?;b??c?d?  ;007; x \n;000;y?"),
        "R(a(a;b?cd )n(7)b( x))\nR(a()n(0)b(y))"
    );
}

#[test]
fn an_empty_optional_number_is_left_out() {
    assert_eq!(
        parsed(&table("minOccurs='0' type='xs:int'"), "1,a,\n2,b\n"),
        "R(L(id(1)name(a))L(id(2)name(b)))"
    );
    let line = record("L", MANY, &by(","), &fields("a b"));
    assert_eq!(
        parsed(&format("suppress_empty_nodes='true'", &record("R", "", LINES, &line)), "1,\n,\n"),
        "R(L(a(1)))"
    );
}

#[test]
fn attributes_take_their_numbered_places() {
    let attribute = |name, number| {
        format!(
            "<xs:attribute name='{name}'>{}</xs:attribute>",
            note("field", &format!("sequence_number='{number}'"))
        )
    };
    let children = field("e", "", "sequence_number='2'") + &attribute("z", 3) + &attribute("y", 1);
    assert_eq!(
        parsed(&lines(&record("L", MANY, &by(","), &children)), "\",2,<"),
        "R(L y=\"&quot;\" z=\"&lt;\"(e(2)))"
    );
}

#[test]
fn positions_count_characters_or_bytes() {
    let row = field("a", "", "pos_length='3' pos_offset='1'") + &field("b", "", "pos_length='2'");
    let root =
        record("R", "", LINES, &record("L", MANY, "structure='positional' tag_name='T'", &row));
    assert_eq!(parsed(&format("", &root), "Té, 12\nTabcd "), "R(L(a(é,)b(12))L(a(abc)b(d)))");
    assert_eq!(
        parsed(&format("count_positions_by_byte='true'", &root), "Téa12\nTabé1"),
        "R(L(a(éa)b(12))L(a(ab)b(é1)))"
    );
    assert_eq!(parsed(&format("codepage='1252'", &root), b"T\x80bc12"), "R(L(a(€bc)b(12)))");
    assert_eq!(
        parsed(&format("allow_early_termination='true'", &root), "Tabc1\nTabc"),
        "R(L(a(abc)b(1))L(a(abc)b()))"
    );
    assert!(
        refused(&format("", &root), "Tabc12\nTabc1\n")
            .starts_with("2:6: expected 1 more position of the field `b`")
    );
    assert!(
        refused(&format("", &root), "Tabc123\n")
            .starts_with("1:7: expected a line end after the record `L`, found `3`")
    );
}

#[test]
fn a_bad_date_is_never_given_to_the_next_field() {
    let date = field("d", "minOccurs='0' type='xs:date'", "datetime_format='dd/MM/yyyy'");
    let line = lines(&record("L", MANY, &by(","), &(date + &field("x", OPTIONAL, ""))));
    assert_eq!(parsed(&line, "31/12/2001,a"), "R(L(d(2001-12-31)x(a)))");
    assert!(refused(&line, "31/12/2001\n12/31/2001\n").starts_with("2:1: expected"));
}

#[test]
fn complexity_gives_up_optional_children() {
    let root = record(
        "R",
        "",
        &by(";"),
        &(field("a", OPTIONAL, "") + &field("b", OPTIONAL, "") + &fields("c")),
    );
    assert!(refused(&format("", &root), "1;2").contains("the field `c`"));
    assert_eq!(parsed(&format("parser_optimization='complexity'", &root), "1;2"), "R(a(1)c(2))");
    let many: String = (0..60).map(|n| field(&format!("f{n}"), OPTIONAL, "")).collect();
    let root = record("R", "", &by(";"), &(many + &record("T", "", "tag_name='T'", &fields("t"))));
    assert!(
        refused(&format("parser_optimization='complexity'", &root), "x;".repeat(30))
            .contains("`T`")
    );
}

pub(super) fn orders(occurs: &str) -> FlatFile {
    let group = record("H", "", &tagged("H"), &fields("id"))
        + &record("D", MANY, &tagged("D"), &fields("n sku"));
    lines(&record("O", occurs, &LINES.replace("postfix", "infix"), &group))
}

#[test]
fn each_match_of_the_root_is_a_document() {
    let text = "H,1\nD,1,a\nD,2,b\nH,2\nD,3,c\n";
    assert_eq!(
        parsed(&orders(""), text),
        "R(O(H(id(1))D(n(1)sku(a))D(n(2)sku(b))))\nR(O(H(id(2))D(n(3)sku(c))))"
    );
    assert_eq!(parsed(&orders(MANY), text).lines().count(), 1);
    assert!(
        refused(&orders(""), "H,1\nD,1,a\nX,2\n")
            .contains("3:1: expected the record `D` with the tag `D`, or the record `H`")
    );
}

#[test]
fn a_bad_line_is_set_aside_and_its_followers_join_no_other_group() {
    for occurs in ["", MANY] {
        let got =
            run(&orders(occurs), b"H,1\nD,1\nD,2,b\nH;2\nD,3,c\nH,3\nD,4,d\n", 1, true).unwrap();
        assert_eq!(
            short(&got.xml).replace(")\nR(", ""),
            "R(O(H(id(1))D(n(2)sku(b)))O(H(id(3))D(n(4)sku(d))))"
        );
        assert_eq!(got.bad, [("D,1".into(), 2), ("H;2".into(), 4), ("D,3,c".into(), 5)]);
    }
    let got = run(&table(""), b"1,a\n2,b,y\n3,\"c,z\n4,d,w\n5", 1, true).unwrap();
    assert_eq!(short(&got.xml), "R(L(id(2)name(b)city(y))L(id(4)name(d)city(w)))");
    assert_eq!(Vec::from_iter(got.bad.iter().map(|(_, line)| *line)), [1, 3, 5]);
}

#[test]
fn header_and_trailer_are_taken_off() {
    let part =
        |tag| schema("", &record("P", "", LINES, &record("L", "", &tagged(tag), &fields("v"))));
    let format = table("").with_header(&part("H")).unwrap().with_trailer(&part("T")).unwrap();
    let got = run(&format, b"H,north\n1,a,x\nT,1,2\n\n", 1, false).unwrap();
    assert_eq!(
        (short(&got.header), short(&got.xml)),
        ("P(L(v(north)))".into(), "R(L(id(1)name(a)city(x)))".into())
    );
    assert!(
        refused(&format, "H,north\n1,a,x\n2,b,y\n")
            .starts_with("3:1: the file does not end with the trailer")
    );
    assert!(
        refused(&format, "1,a,x\nT,1\n")
            .starts_with("1:1: expected the record `L` with the tag `H`")
    );
}

#[test]
fn a_choice_takes_the_alternative_that_matches() {
    let choice =
        record("A", "", &tagged("A"), &fields("a")) + &record("B", "", &tagged("B"), &fields("b"));
    let format = lines(&format!("<xs:choice {MANY}>{choice}</xs:choice>"));
    assert_eq!(parsed(&format, "B,1\nA,2\nB,3\n"), "R(B(b(1))A(a(2))B(b(3)))");
    let got = run(&format, b"B,1\nC,2\nA,3\n", 1, true).unwrap();
    assert_eq!((short(&got.xml), got.bad), ("R(B(b(1))A(a(3)))".into(), vec![("C,2".into(), 2)]));
}

#[test]
fn documents_end_where_the_root_does() {
    let pair = record("P", "", &by(","), &fields("a b"));
    let broken_up =
        format("allow_message_breakup_of_infix_root='true'", &record("R", "", &by("|"), &pair));
    assert_eq!(parsed(&broken_up, "1,2|3,4"), "R(P(a(1)b(2)))\nR(P(a(3)b(4)))");
    let nested = format("", &record("R", "", &by(";"), &(fields("id") + &pair)));
    assert_eq!(parsed(&nested, "x;1,2\ny;3,4\n"), "R(id(x)P(a(1)b(2)))\nR(id(y)P(a(3)b(4)))");
}

#[test]
fn line_ends_in_any_order() {
    let root =
        |order| format("", &record("R", "", &LINES.replace("postfix", order), &fields("a b")));
    assert_eq!(parsed(&root("infix"), "\nx\n\ny"), "R(a()b(x))\nR(a()b(y))");
    assert_eq!(parsed(&root("prefix"), "\nx\ny"), "R(a(x)b(y))");
    let spaced = record("R", "", &LINES.replace("0xA", "0xA 0xD 0xA"), &fields("a b"));
    assert_eq!(parsed(&format("", &spaced), "x\n\ny\n\n"), "R(a(x)b(y))");
}

#[test]
fn no_value_goes_to_another_field() {
    let numbered = field("a", "", "sequence_number='2'") + &field("b", "", "sequence_number='1'");
    assert_eq!(parsed(&format("", &record("R", "", &by(","), &numbered)), "x,y"), "R(b(x)a(y))");
    let row = field("a", "", "pos_length='3'")
        + &field("b", OPTIONAL, "pos_length='5'")
        + &field("c", OPTIONAL, "pos_length='2'");
    let cut = lines(&record("L", MANY, "structure='positional'", &row));
    assert!(
        refused(&cut, "aaabb\n").starts_with("1:6: expected 3 more positions of the field `b`")
    );
    let info = by(";") + " child_order='postfix' suppress_trailing_delimiters='true'";
    assert_eq!(
        parsed(&lines(&record("L", MANY, &info, &fields("a b"))), "x;\ny;z;"),
        "R(L(a(x)b())L(a(y)b(z)))"
    );
}

#[test]
fn header_and_trailer_take_nothing_of_the_body() {
    let sum = schema("", &record("T", "", LINES, &record("L", "", &by(";"), &fields("sum"))));
    let format = table("").with_trailer(&sum).unwrap();
    assert_eq!(parsed(&format, "1,a,x\n1\n"), "R(L(id(1)name(a)city(x)))");
    assert!(refused(&format, "1,a,x\n2,b,y\n").contains("its last line is a record of the body"));
    let head =
        schema("", &record("H", "", "structure='positional'", &field("h", "", "pos_length='3'")));
    assert!(
        refused(&table("").with_header(&head).unwrap(), "HDR1,a,x\n2,b,y\n")
            .starts_with("1:4: expected nothing after")
    );
}

#[test]
fn a_bad_line_before_a_tagged_trailer_costs_only_itself() {
    let line = |tag, occurs| record(tag, occurs, &tagged(tag), &fields("v"));
    let format = lines(&(line("H", "") + &line("D", MANY) + &line("T", "")));
    let got = run(&format, b"H,1\nD,a\njunk\nD,b\nT,2\n", 1, true).unwrap();
    assert_eq!(
        (short(&got.xml), got.bad),
        ("R(H(v(1))D(v(a))D(v(b))T(v(2)))".into(), vec![("junk".into(), 3)])
    );
}

#[test]
fn a_title_is_told_from_an_unusual_record() {
    let typed = table("type='xs:dateTime'");
    assert!(refused(&typed, "#,2024,Zeit\n1,a,2001-12-31T23:59:00\n").contains("is a title"));
    assert_eq!(
        run(&typed, b"id,name,city\n1,a,\n", 1, true).unwrap().bad,
        [("id,name,city".into(), 1)]
    );
    assert_eq!(parsed(&table(""), "Smith,NULL,NULL\nJo,1,2\nLi,3,4").matches("L(id").count(), 3);
    let quoted = lines(&record("L", MANY, &by(","), &(field("a", "", QUOTED) + &fields("b"))));
    assert_eq!(parsed(&quoted, "\"a\nb\",1\nc,2"), "R(L(a(a&#10;b)b(1))L(a(c)b(2)))");
}

#[test]
fn a_value_in_quotes_is_the_same_however_simple() {
    let text = "1,\" a,b \",x\n2,\"\",y\n3,\"<,\",z\n4,\"\"\",\",w";
    assert_eq!(
        parsed(&table(""), text),
        "R(L(id(1)name( a,b )city(x))L(id(2)name()city(y))L(id(3)name(&lt;,)city(z))L(id(4)name(\",)city(w)))"
    );
}

#[test]
fn a_spreadsheets_empty_rows_and_padded_title() {
    let typed = table("type='xs:int'");
    assert_eq!(
        parsed(&typed, "a,b,1\n,,\n  \n,d,2\n,,\n"),
        "R(L(id(a)name(b)city(1))L(id()name(d)city(2)))"
    );
    assert_eq!(parsed(&table(""), "a,b,1\n,,\n").matches("L(id").count(), 2);
    let counted =
        lines(&record("L", MANY, &by(","), &(field("n", "type='xs:int'", "") + &fields("b"))));
    assert!(refused(&counted, "Report,\n,\n1,a\n").contains("is a title"));
}
