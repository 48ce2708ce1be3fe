//! The report as text for a terminal, with a function for each section.

use super::Compared;
use crate::analysis::Analysis;
use crate::analysis::compare::Side;
use crate::analysis::grid::Question;
use crate::analysis::leads::Leads;
use crate::analysis::reading::Reading;
use crate::base::figures::{count, counted, score, signed};
use crate::cli::page::Page;
use crate::report::{self, Summary, Tile, readings};
use crate::run::{Run, excerpt};

/// Longer lists are cut; `--json` has them whole.
const MAX_TABLE_ROWS: usize = 50;
const MAX_NOTICES: usize = 10;
/// Of wins, and of losses.
const MAX_EXTREMES: usize = 5;
const TITLE_CHARS: usize = 44;
const RUN_NAME_CHARS: usize = 28;
const ERROR_CHARS: usize = 300;
const SETTING_CHARS: usize = 24;

pub fn render(ours: Side, leads: &Leads, comparisons: &[Compared], other_runs: &[String]) -> String {
    let Side { run, analysis, .. } = ours;
    let mut page = Page::default();
    title(&mut page, run, analysis);
    summary(&mut page, &report::summary(run, analysis));
    list_leads(&mut page, leads);
    for compared in comparisons {
        comparison(&mut page, compared, ours);
    }
    questions(&mut page, run, analysis);
    notices(&mut page, run, other_runs);
    page.into_text()
}

fn title(page: &mut Page, run: &Run, analysis: &Analysis) {
    let mut facts = vec![run.name()];
    facts.extend(run.details.text("status"));
    facts.extend(run.details.text("model"));
    if let Some(last) = analysis.curves.train.last() {
        facts.push(format!("trained to step {}", last.step));
    }
    facts.push(counted(run.counted().count(), "rollout"));
    page.heading(&facts.join(" · "));
    if let Some(error) = run.last_error().filter(|_| run.details.has_failed()) {
        let last_line = error.traceback.as_deref().and_then(|traceback| traceback.trim().lines().next_back());
        let message = if error.message.is_empty() { last_line.unwrap_or_default() } else { &error.message };
        page.paragraph("  ", &format!("Its last error: {}", excerpt(message, ERROR_CHARS)));
    }
}

fn summary(page: &mut Page, summary: &Summary) {
    let Summary { verdict, sets, stories, notes, .. } = summary;
    page.heading(&verdict.headline);
    page.paragraph("  ", &verdict.advice);
    if let Some(live) = &verdict.live {
        page.paragraph("  ", &format!("{}. {}", live.label, live.advice));
    }
    tiles(page, &verdict.tiles, &verdict.caveats);
    if !sets.is_empty() {
        page.heading("Validation sets");
        page.table(
            sets.iter().take(MAX_TABLE_ROWS).map(|set| [excerpt(&set.name, TITLE_CHARS), set.verdict.in_one_line()]),
        );
        note_omitted(page, sets.len(), MAX_TABLE_ROWS);
    }
    for story in stories {
        let findings = summary.findings_in(story);
        let kinds: Vec<&str> = story.kinds.iter().map(|kind| kind.key()).collect();
        page.heading(&format!("What happened ({})", kinds.join(", ")));
        page.paragraph("  ", &story.sentence);
        for finding in &findings {
            page.paragraph("  Sign    ", &finding.evidence);
        }
        if let Some(first) = findings.first() {
            page.paragraph("  Cause   ", &first.cause);
            page.paragraph("  Action  ", &first.action);
        }
    }
    for finding in summary.lone_findings() {
        let [first, last] = finding.steps;
        page.heading(&format!("{} ({}, steps {first} to {last})", finding.title, finding.kind.key()));
        page.paragraph("  Sign    ", &finding.evidence);
        page.paragraph("  Cause   ", &finding.cause);
        page.paragraph("  Action  ", &finding.action);
    }
    if !notes.is_empty() {
        page.heading("Notes");
        for note in notes {
            page.paragraph("  - ", &note.text);
        }
    }
}

fn list_leads(page: &mut Page, leads: &Leads) {
    for lead in &leads.list {
        page.heading(&format!("{} (a lead, to check by reading)", report::leads::title(lead)));
        page.paragraph("  Sign    ", &report::leads::sentence(lead));
        page.paragraph("  Filter  ", &lead.filter);
    }
}

fn tiles(page: &mut Page, tiles: &[Tile], caveats: &[String]) {
    if !tiles.is_empty() {
        page.blank_line();
        page.table(tiles.iter().map(|tile| [tile.figure.clone(), tile.label.clone()]));
    }
    if !caveats.is_empty() {
        page.blank_line();
        for caveat in caveats {
            page.paragraph("  - ", caveat);
        }
    }
}

fn comparison(page: &mut Page, Compared { theirs, comparison, agents }: &Compared, ours: Side) {
    let view = report::compare::view(comparison, ours, *theirs);
    page.heading(&view.headline);
    page.paragraph("  ", &view.sentence);
    for sentence in view.judged_metric.iter().chain(&view.best_only) {
        page.paragraph("  ", sentence);
    }
    tiles(page, &view.tiles, &view.caveats);
    let [our_name, their_name] = view.names.each_ref().map(|name| excerpt(name, RUN_NAME_CHARS));

    if let Some(agents) = agents {
        let agents = report::agents::view(agents, ours.run, &view.names, comparison.rows.len());
        let mut table =
            vec![["How the episodes differ".into(), our_name.clone(), their_name.clone(), "Difference".into()]];
        for row in agents.rows {
            let [our_figure, their_figure] = row.figures;
            table.push([row.title, our_figure, their_figure, row.difference]);
        }
        page.blank_line();
        page.table(table);
        page.blank_line();
        for sentence in agents.findings.iter().map(|finding| &finding.text).chain([&agents.basis]) {
            page.paragraph("  - ", sentence);
        }
    }

    // The rows run from the largest win to the largest loss.
    let wins = &comparison.rows[..comparison.wins.min(MAX_EXTREMES)];
    let losses = &comparison.rows[comparison.rows.len() - comparison.losses.min(MAX_EXTREMES)..];
    if !wins.is_empty() || !losses.is_empty() {
        let header = ["Largest wins and losses".into(), our_name.clone(), their_name.clone(), "Difference".into()];
        let mut table = vec![header];
        for row in wins.iter().chain(losses) {
            let title = excerpt(ours.run.prompts[row.prompts[0]].title(), TITLE_CHARS);
            table.push([title, score(row.means[0]), score(row.means[1]), signed(row.difference)]);
        }
        page.blank_line();
        page.table(table);
    }

    if !comparison.settings.is_empty() {
        let shown = |value: &Option<String>| excerpt(value.as_deref().unwrap_or("(not set)"), SETTING_CHARS);
        let mut table = vec![["Settings that differ".into(), our_name, their_name]];
        for setting in comparison.settings.iter().take(MAX_TABLE_ROWS) {
            table.push([excerpt(&setting.name, TITLE_CHARS), shown(&setting.values[0]), shown(&setting.values[1])]);
        }
        page.blank_line();
        page.table(table);
        note_omitted(page, comparison.settings.len(), MAX_TABLE_ROWS);
    }
}

fn questions(page: &mut Page, run: &Run, Analysis { grid, .. }: &Analysis) {
    if grid.count(Reading::Undecided) == grid.questions.len() {
        return;
    }
    let mut counts = Vec::new();
    for reading in Reading::ALL {
        if grid.count(reading) > 0 {
            counts.push(format!("{} {}", readings::name(reading), count(grid.count(reading))));
        }
    }
    page.heading(&format!("Questions: {}", counts.join(" · ")));
    let mut shown: Vec<&Question> = grid.questions.iter().collect();
    if shown.len() > MAX_TABLE_ROWS {
        // Of a list that must be cut, the rows in trouble are the ones worth seeing.
        shown.sort_by_key(|question| (question.reading != Reading::Regressing, question.dips.is_empty()));
    }
    page.table(shown.iter().take(MAX_TABLE_ROWS).map(|question| {
        let means: Vec<String> = question.scores(&grid.steps).map(|cell| score(cell.mean)).collect();
        let first_to_last = match &means[..] {
            [first, .., last] => format!("{first} → {last}"),
            _ => means.concat(),
        };
        let mut label = readings::label(question, grid.scale);
        if question.reading != Reading::Dip && !question.dips.is_empty() {
            label += &format!(" · {}", readings::dips_label(&question.dips));
        }
        [excerpt(run.prompts[question.prompt].title(), TITLE_CHARS), first_to_last, label]
    }));
    note_omitted(page, shown.len(), MAX_TABLE_ROWS);
}

fn notices(page: &mut Page, run: &Run, other_runs: &[String]) {
    let mut notices = Vec::new();
    for step in &run.restarts {
        notices.push(format!("Restarted at step {step}; the later attempt counts."));
    }
    for name in other_runs {
        notices.push(format!("Another run is here too: --run {name:?}"));
    }
    for notice in &run.notices.listed {
        let line = notice.line.map(|line| format!(":{line}")).unwrap_or_default();
        notices.push(format!("{}{line}: {}", notice.file, notice.message));
    }
    if !notices.is_empty() {
        page.heading("Notices");
        for notice in notices.iter().take(MAX_NOTICES) {
            page.paragraph("  - ", notice);
        }
        note_omitted(page, notices.len(), MAX_NOTICES);
    }
}

fn note_omitted(page: &mut Page, total: usize, shown: usize) {
    if total > shown {
        page.paragraph("  ", &format!("… and {} more, which --json lists.", count(total - shown)));
    }
}
