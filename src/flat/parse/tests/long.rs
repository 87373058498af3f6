//! Inputs of many blocks, against what the generator knows them to be.

use std::fmt::Write;

use super::*;

const LENGTH: usize = 3 << 20;

/// Lines of `id,name`, and their records in short.
fn rows(seed: u64) -> (Vec<String>, Vec<String>) {
    let (mut random, mut length) = (fastrand::Rng::with_seed(seed), 0);
    let row = |id| {
        let (text, value) = match random.u32(..4000) {
            0 => ("x".repeat(40_000), "x".repeat(40_000)),
            // Lines inside quotes that look like records.
            1..400 => (format!("\"{}\"", "7,é\r\n".repeat(9)), "7,é&#13;&#10;".repeat(9)),
            n => ("語".repeat(n as usize % 20), "語".repeat(n as usize % 20)),
        };
        length += text.len() + 8;
        (length < LENGTH).then(|| (format!("{id},{text}\r\n"), format!("L(id({id})name({value}))")))
    };
    (0..).map_while(row).unzip()
}

fn row(occurs: &str) -> String {
    record("L", occurs, &by(","), &(fields("id") + &field("name", "", QUOTED)))
}

#[test]
fn any_number_of_threads_gives_the_same_documents() {
    for (seed, threads) in (0..4).zip([1, 2, 3, 8]) {
        let (text, records) = rows(seed);
        let read = |occurs| {
            short(&run(&lines(&row(occurs)), text.concat().as_bytes(), threads, false).unwrap().xml)
        };
        assert!(read(MANY) == format!("R({})", records.concat()));
        assert!(read("") == format!("R({})", records.join(")\nR(")));
    }
}

#[test]
fn bad_lines_are_found_and_placed_on_any_number_of_threads() {
    let (mut text, records) = rows(9);
    let places = [text.len() / 2, text.len() / 2 + 2, text.len() * 5 / 6];
    places.iter().for_each(|&at| text.insert(at, "bad\r\n".to_owned()));
    let line = |at: usize| 1 + text[..at].concat().matches('\n').count() as u64;
    for (occurs, threads) in [(MANY, 1), (MANY, 3), ("", 3)] {
        let (format, text) = (lines(&row(occurs)), text.concat());
        let error = run(&format, text.as_bytes(), threads, false).unwrap_err();
        assert_eq!(
            error.place().map(|place| (place.line, place.column)),
            Some((line(places[0]), 4))
        );
        let got = run(&format, text.as_bytes(), threads, true).unwrap();
        assert_eq!(got.bad, places.map(|at| ("bad".to_owned(), line(at))));
        assert!(short(&got.xml).replace(")\nR(", "") == format!("R({})", records.concat()));
    }
}

#[test]
fn groups_of_lines_stay_whole() {
    let (mut random, mut text, mut expected) =
        (fastrand::Rng::with_seed(1), String::new(), String::new());
    while text.len() < LENGTH {
        let count = if random.u32(..3000) == 0 { 40_000 } else { random.usize(1..9) };
        write!(text, "H,{count}\n{}", "D,1,bolt\n".repeat(count)).unwrap();
        write!(expected, "O(H(id({count})){})", "D(n(1)sku(bolt))".repeat(count)).unwrap();
    }
    for occurs in ["", MANY] {
        let got = run(&shapes::orders(occurs), text.as_bytes(), 3, false).unwrap();
        assert!(short(&got.xml).replace(")\nR(", "") == format!("R({expected})"));
    }
}

#[test]
fn a_long_run_gives_its_last_line_to_the_record_after_it() {
    let (text, records) = rows(3);
    let children = row(MANY) + &record("T", "", &tagged("T"), &fields("sum"));
    let format = format("parser_optimization='complexity'", &record("R", "", LINES, &children));
    let got = run(&format, (text.concat() + "T,9\r\n").as_bytes(), 2, false).unwrap();
    assert!(short(&got.xml) == format!("R({}T(sum(9)))", records.concat()));
}

#[test]
fn records_without_line_ends() {
    let row = field("a", "", "pos_length='4'") + &field("b", "", "pos_length='3'");
    let format =
        format("", &record("R", "", "", &record("L", MANY, "structure='positional'", &row)));
    let got = run(&format, "ab  é12".repeat(LENGTH / 8).as_bytes(), 2, false).unwrap();
    assert!(short(&got.xml) == format!("R({})", "L(a(ab)b(é12))".repeat(LENGTH / 8)));
}

#[test]
fn a_bad_line_in_a_group_costs_the_same_on_any_number_of_threads() {
    let good = "H,1\nD,1,bolt\n".repeat(LENGTH / 26);
    let text = format!("{good}H,2\nD,1,a\nD,bad\nD,2,b\n{good}");
    for occurs in ["", MANY] {
        let [one, many] = [1, 3]
            .map(|threads| run(&shapes::orders(occurs), text.as_bytes(), threads, true).unwrap());
        assert!(one == many && one.bad.len() == 1);
    }
}
