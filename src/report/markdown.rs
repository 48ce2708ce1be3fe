//! The verdict as Markdown, to paste into a pull request or a chat.

use super::Summary;

pub fn of(run_name: &str, summary: &Summary) -> String {
    let verdict = &summary.verdict;
    let mut blocks = vec![format!("## {}: {}", escape(run_name), escape(&verdict.headline)), escape(&verdict.advice)];
    blocks.extend(verdict.live.iter().map(|live| format!("**{}.** {}", escape(&live.label), escape(&live.advice))));
    let mut list = |heading: &str, items: Vec<(String, String)>| {
        let lines = items.iter().map(|(lead, text)| match lead.as_str() {
            "" => format!("- {}", escape(text)),
            lead => format!("- **{}** {}", escape(lead), escape(text)),
        });
        if !items.is_empty() {
            blocks.push(format!("{heading}{}", lines.collect::<Vec<_>>().join("\n")));
        }
    };
    list("", verdict.tiles.iter().map(|tile| (tile.figure.clone(), tile.label.clone())).collect());
    let sets = summary.sets.iter().map(|(name, set)| (format!("{name}:"), set.in_one_line()));
    list("### Validation sets\n\n", sets.collect());
    let findings = summary.findings.iter().map(|finding| {
        (format!("{}.", finding.title), format!("{} {} {}", finding.evidence, finding.cause, finding.action))
    });
    list("### Findings\n\n", findings.collect());
    list("### Notes\n\n", summary.notes.iter().map(|note| (format!("{}.", note.title), note.text.clone())).collect());
    list("### Caveats\n\n", verdict.caveats.iter().map(|caveat| (String::new(), caveat.clone())).collect());
    blocks.join("\n\n") + "\n"
}

/// Text on one line, in which nothing is markup, a link or a mention.
fn escape(text: &str) -> String {
    let mut escaped = String::new();
    for character in text.trim().chars() {
        let starts_link =
            (character == '/' && escaped.ends_with(':')) || (character == '.' && escaped.ends_with("www"));
        if starts_link || "\\`*_[]<>#|~&$!@".contains(character) {
            escaped.push('\\');
        }
        escaped.push(if crate::run::is_control_code(character) { ' ' } else { character });
    }
    escaped
}

#[cfg(test)]
mod tests {
    use pulldown_cmark::{Event, Parser, Tag};

    use super::*;
    use crate::analysis::Analysis;
    use crate::analysis::fixtures::{FOUR_QUESTIONS, grid_rows};
    use crate::report::summary;
    use crate::testing::run_of;

    #[test]
    fn a_runs_name_stays_text() {
        let (run, name) = (run_of(grid_rows(&FOUR_QUESTIONS)), "<b>*a*</b> ![x](y) `c` &amp;\n# d");
        let markdown = of(name, &summary(&run, &Analysis::of(&run)));
        let mut events = Parser::new(&markdown);
        assert!(matches!(events.next(), Some(Event::Start(Tag::Heading { .. }))));
        let texts = events.map_while(|event| if let Event::Text(text) = event { Some(text.to_string()) } else { None });
        assert_eq!(texts.collect::<String>(), name.replace('\n', " ") + ": Real gain; flat after 15");
    }
}
