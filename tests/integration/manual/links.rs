//! Relative links, and their anchors.

use std::path::Path;

use super::page::Page;

/// The anchors that GitHub gives to a page's headings.
fn anchors(page: &Page) -> impl Iterator<Item = String> {
    page.prose.lines().filter(|line| line.starts_with('#')).map(|line| {
        let title = line.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
        title.chars().filter(|&c| c.is_alphanumeric() || c == '-' || c == '_').collect()
    })
}

fn resolves(page: &Page, link: &str) -> bool {
    let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
    let here = Path::new(&page.path);
    let target = if file.is_empty() { here.to_owned() } else { here.with_file_name(file) };
    let has_anchor = || anchors(&Page::read(target.to_str().unwrap())).any(|it| it == anchor);
    target.exists() && (anchor.is_empty() || has_anchor())
}

#[test]
fn every_link_leads_somewhere() {
    let (mut count, mut broken) = (0, Vec::new());
    for page in Page::all() {
        let links = page.spans().1.into_iter().flat_map(|prose| prose.split("](").skip(1));
        let links = links.map(|rest| rest.split_once(')').expect(rest).0);
        for link in links.filter(|link| !link.contains("://")) {
            count += 1;
            if !resolves(&page, link) {
                broken.push(format!("{}: {link}", page.path));
            }
        }
    }
    assert!(count > 100 && broken.is_empty(), "{broken:#?}");
}
