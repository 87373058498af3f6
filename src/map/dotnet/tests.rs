use super::{Fault, Scalar, Script, World};

fn run(body: &str) -> Result<Scalar, Fault> {
    let script = Script::compile(&format!("public string F() {{ {body} }}"), &[])?;
    script.call(script.method("F", 0).unwrap(), &mut script.state(World::default()), &[])
}

#[test]
fn expressions_give_what_dotnet_gives() {
    let wrong: Vec<_> = [
        ("0.1 + 0.2", "0.3"),
        ("1e15", "1E+15"),
        ("0.00001", "1E-05"),
        ("1.0 / 3", "0.333333333333333"),
        ("-7 / 2", "-3"),
        ("10m / 4", "2.5"),
        ("1.10m + 2", "3.10"),
        ("Convert.ToInt32(2.5)", "2"),
        ("Math.Round(2.345m, 2)", "2.34"),
        ("decimal.Parse(\"1,234.50\")", "1234.50"),
        ("1234.567.ToString(\"N\")", "1,234.57"),
        ("1052.0329112756.ToString(\"E\")", "1.052033E+003"),
        ("255.ToString(\"X4\")", "00FF"),
        ("1234567890.ToString(\"(###) ###-####\")", "(123) 456-7890"),
        ("0.086.ToString(\"#0.##%\")", "8.6%"),
        ("86000.ToString(\"0.###E+0\")", "8.6E+4"),
        ("(-1234).ToString(\"##;(##)\")", "(1234)"),
        ("1234567890.ToString(\"#,##0,,\")", "1,235"),
        ("string.Format(\"{0,5}|{1:0.00}\", \"a\", 1.5)", "    a|1.50"),
        ("\"😀\".Length", "2"),
        ("string.Join(\"-\", \"a,b,,c\".Split(','))", "a-b--c"),
        ("\" 7\".Trim().PadLeft(3, '0')", "007"),
        ("string.Compare(\"a\", \"B\")", "-1"),
        ("new StringBuilder().Append(1).Append('x')", "1x"),
        ("new DateTime(2009, 6, 15, 13, 45, 30).ToString(\"R\")", "Mon, 15 Jun 2009 13:45:30 GMT"),
        (
            "DateTime.ParseExact(\"20240131\", \"yyyyMMdd\", null).AddMonths(1)",
            "02/29/2024 00:00:00",
        ),
        ("DateTime.Parse(\"2024-03-01\") - DateTime.Parse(\"Feb 28, 2024\")", "2.00:00:00"),
        ("Regex.Replace(\"ab12\", @\"(?<l>[a-z]+)(\\d+)$\", \"$1${l}\")", "12ab"),
        ("Regex.Match(\"x42\", @\"(\\d+)\").Groups[1].Value", "42"),
        ("new Dictionary<string, int> { { \"a\", 1 } }[\"a\"]", "1"),
    ]
    .into_iter()
    .map(|(code, wanted)| (code, wanted, run(&format!("return \"\" + ({code});"))))
    .filter(|(_, wanted, got)| *got != Ok(Scalar::Text((*wanted).into())))
    .collect();
    assert!(wrong.is_empty(), "{wrong:?}");
}

#[test]
fn statements_run() {
    let body = r#"
        var all = new List<int>(); string s = ""; int n;
        for (int i = 0; i < 4; i++) { if (i == 1) continue; all.Add(i); }
        all[0] += 5;
        foreach (int i in all) switch (i) { case 2: s += "two"; break; default: s += i; break; }
        if (int.TryParse("2147483647", out n)) do { n++; } while (false);
        try { int.Parse("x"); } catch (FormatException) { s += "!"; } finally { s += n; }
        return s;"#;
    assert_eq!(run(body), Ok(Scalar::Text("5two3!-2147483648".into())));
}

#[test]
fn faults_name_their_line_and_cause() {
    let deep = format!("\nreturn {}", "(".repeat(10_000));
    for (body, cause) in [
        ("\nreturn System.IO.File.ReadAllText(\"a\");", "System.IO.File"),
        ("\nreturn \"a\".Shout();", "string.Shout"),
        ("\nreturn \"a\".Substring(2);", "ArgumentOutOfRangeException"),
        ("\ntry { return F(); } catch { return \"\"; }", "deeper"),
        ("\nstring s = \"a\"; while (true) s += s;", "limit"),
        ("\nwhile (true) {}", "steps"),
        (&deep, "nests"),
    ] {
        let fault = run(body).unwrap_err();
        assert!(fault.line == 2 && fault.message.contains(cause), "{fault}");
    }
}

#[test]
fn fields_last_for_a_run_and_make_their_users_stateful() {
    let source = "int n = 1; const int K = 2; int Add(int by) { return n += by; } int Next() { return Add(K); } int Two() { return K; }";
    let script = Script::compile(source, &[]).unwrap();
    let (next, mut state) = (script.method("Next", 0).unwrap(), script.state(World::default()));
    assert!(next.is_stateful && !script.method("Two", 0).unwrap().is_stateful);
    assert_eq!(script.call(next, &mut state, &[]), Ok(Scalar::Number(3.0)));
    assert_eq!(
        script.call(script.method("Add", 1).unwrap(), &mut state, &[Scalar::Text("4".into())]),
        Ok(Scalar::Number(7.0))
    );
}
