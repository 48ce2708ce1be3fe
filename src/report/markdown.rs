//! The verdict as Markdown, to paste into a pull request or a chat.

use super::Summary;

pub fn of(run_name: &str, summary: &Summary) -> String {
    let verdict = &summary.verdict;
    let mut blocks = vec![format!("## {}: {}", escape(run_name), escape(&verdict.headline)), escape(&verdict.advice)];
    if let Some(live) = &verdict.live {
        blocks.push(format!("**{}.** {}", escape(&live.label), escape(&live.advice)));
    }
    if !verdict.tiles.is_empty() {
        let tiles: Vec<String> = verdict.tiles.iter().map(|tile| item(&tile.figure, &tile.label)).collect();
        blocks.push(tiles.join("\n"));
    }

    let sets = summary.sets.iter().map(|set| item(&format!("{}:", set.name), &set.verdict.in_one_line()));
    blocks.extend(section("Validation sets", sets.collect()));
    for story in &summary.stories {
        let findings = summary.findings_in(story);
        let explanation =
            findings.first().map(|first| format!(" {} {}", first.cause, first.action)).unwrap_or_default();
        blocks.push(format!("### What happened\n\n{}", escape(&(story.sentence.clone() + &explanation))));
        let signs: Vec<String> =
            findings.iter().map(|sign| item(&format!("{}.", sign.title), &sign.evidence)).collect();
        blocks.push(signs.join("\n"));
    }
    let findings = summary.lone_findings().map(|finding| {
        item(&format!("{}.", finding.title), &format!("{} {} {}", finding.evidence, finding.cause, finding.action))
    });
    blocks.extend(section("Findings", findings.collect()));
    let notes = summary.notes.iter().map(|note| item(&format!("{}.", note.title), &note.text));
    blocks.extend(section("Notes", notes.collect()));
    let caveats = verdict.caveats.iter().map(|caveat| format!("- {}", escape(caveat)));
    blocks.extend(section("Caveats", caveats.collect()));
    blocks.join("\n\n") + "\n"
}

/// A list item that starts in bold.
pub(super) fn item(bold: &str, text: &str) -> String {
    format!("- **{}** {}", escape(bold), escape(text))
}

pub(super) fn section(heading: &str, items: Vec<String>) -> Option<String> {
    if items.is_empty() {
        return None;
    }
    Some(format!("### {heading}\n\n{}", items.join("\n")))
}

/// Text on one line, in which nothing is markup, a link or a mention.
pub(super) fn escape(text: &str) -> String {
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
        let run = run_of(grid_rows(&FOUR_QUESTIONS));
        let name = "<b>*a*</b> ![x](y) `c` &amp;\n# d";
        let markdown = of(name, &summary(&run, &Analysis::of(&run)));
        let mut events = Parser::new(&markdown);
        assert!(matches!(events.next(), Some(Event::Start(Tag::Heading { .. }))));
        let texts = events.map_while(|event| if let Event::Text(text) = event { Some(text.to_string()) } else { None });
        assert_eq!(texts.collect::<String>(), name.replace('\n', " ") + ": Real gain; flat after 15");
    }
}
