//! The report as text.

use super::page::Page;
use crate::analysis::Analysis;
use crate::analysis::compare::{Comparison, Side};
use crate::analysis::grid::Question;
use crate::analysis::reading::Reading;
use crate::base::figures::{count, counted, score, signed};
use crate::report::{self, Summary, Tile, readings};
use crate::run::{Run, excerpt};

/// Longer lists are cut; `--json` has them whole.
const MAX_QUESTIONS: usize = 50;
const MAX_ITEMS: usize = 10;
const TITLE_CHARS: usize = 44;

pub fn of(ours: Side, comparisons: &[(Comparison, Side)], other_runs: &[String]) -> String {
    let (run, analysis, mut page) = (ours.run, ours.analysis, Page::default());
    let mut facts = vec![run.name()];
    facts.extend(["status", "model"].iter().filter_map(|key| run.details.text(key)));
    facts.extend(analysis.curves.train.last().map(|last| format!("trained to step {}", last.step)));
    facts.push(counted(run.counted().count(), "rollout"));
    page.heading(&facts.join(" · "));
    summary(&mut page, &report::summary(run, analysis));
    for (found, theirs) in comparisons {
        comparison(&mut page, found, ours, *theirs);
    }
    questions(&mut page, run, analysis);
    notices(&mut page, run, other_runs);
    page.0
}

fn summary(page: &mut Page, Summary { verdict, sets, findings, notes }: &Summary) {
    page.heading(&verdict.headline);
    page.wrapped("  ", &verdict.advice);
    if let Some(live) = &verdict.live {
        page.wrapped("  ", &format!("{}. {}", live.label, live.advice));
    }
    tiles(page, &verdict.tiles, &verdict.caveats);
    if !sets.is_empty() {
        page.heading("Validation sets");
        page.table(sets.iter().take(MAX_QUESTIONS).map(|(name, set)| [excerpt(name, TITLE_CHARS), set.in_one_line()]));
        more(page, sets.len(), MAX_QUESTIONS);
    }
    for finding in findings {
        let [first, last] = finding.steps;
        page.heading(&format!("{} ({}, steps {first} to {last})", finding.title, finding.kind.key()));
        page.wrapped("  Sign    ", &finding.evidence);
        page.wrapped("  Cause   ", &finding.cause);
        page.wrapped("  Action  ", &finding.action);
    }
    if !notes.is_empty() {
        page.heading("Notes");
        notes.iter().for_each(|note| page.wrapped("  - ", &note.text));
    }
}

fn tiles(page: &mut Page, tiles: &[Tile], caveats: &[String]) {
    page.0 += if tiles.is_empty() { "" } else { "\n" };
    page.table(tiles.iter().map(|tile| [tile.figure.clone(), tile.label.clone()]));
    page.0 += if caveats.is_empty() { "" } else { "\n" };
    caveats.iter().for_each(|caveat| page.wrapped("  - ", caveat));
}

fn comparison(page: &mut Page, comparison: &Comparison, ours: Side, theirs: Side) {
    let view = report::compare::view(comparison, ours, theirs);
    page.heading(&view.headline);
    [&view.sentence].into_iter().chain(&view.best_only).for_each(|sentence| page.wrapped("  ", sentence));
    tiles(page, &view.tiles, &view.caveats);
    let [our_name, their_name] = view.names.map(|name| excerpt(&name, 20));

    let (wins, losses) = (comparison.wins.min(MAX_ITEMS / 2), comparison.losses.min(MAX_ITEMS / 2));
    let extremes = comparison.rows[..wins].iter().chain(&comparison.rows[comparison.rows.len() - losses..]);
    let rows = extremes.map(|row| {
        let title = excerpt(ours.run.prompts[row.prompts[0]].title(), TITLE_CHARS);
        [title, score(row.means[0]), score(row.means[1]), signed(row.difference)]
    });
    if wins + losses > 0 {
        page.0.push('\n');
        let head = ["Largest wins and losses".into(), our_name.clone(), their_name.clone(), "Difference".into()];
        page.table([head].into_iter().chain(rows));
    }
    if !comparison.settings.is_empty() {
        let rows = comparison.settings.iter().take(MAX_QUESTIONS).map(|setting| {
            let [a, b] = setting.values.each_ref().map(|value| excerpt(value.as_deref().unwrap_or("(not set)"), 24));
            [excerpt(&setting.name, TITLE_CHARS), a, b]
        });
        page.0.push('\n');
        page.table([["Settings that differ".into(), our_name, their_name]].into_iter().chain(rows));
        more(page, comparison.settings.len(), MAX_QUESTIONS);
    }
}

fn questions(page: &mut Page, run: &Run, Analysis { grid, scale, .. }: &Analysis) {
    if grid.count(Reading::Undecided) == grid.questions.len() {
        return;
    }
    let present = Reading::ALL.into_iter().filter(|&reading| grid.count(reading) > 0);
    let counts: Vec<String> = present.map(|it| format!("{} {}", readings::name(it), count(grid.count(it)))).collect();
    page.heading(&format!("Questions: {}", counts.join(" · ")));
    let mut shown: Vec<&Question> = grid.questions.iter().collect();
    if shown.len() > MAX_QUESTIONS {
        // Of a list that must be cut, the rows in trouble are the ones worth seeing.
        shown.sort_by_key(|question| (question.reading != Reading::Regressing, question.dips.is_empty()));
    }
    page.table(shown.iter().take(MAX_QUESTIONS).map(|question| {
        let means: Vec<String> = question.scores(&grid.steps).map(|cell| score(cell.mean)).collect();
        let course = match &means[..] {
            [first, .., last] => format!("{first} → {last}"),
            _ => means.concat(),
        };
        let mut label = readings::label(question, *scale);
        if question.reading != Reading::Dip && !question.dips.is_empty() {
            label += &format!(" · {}", readings::dips_label(&question.dips));
        }
        [excerpt(run.prompts[question.prompt].title(), TITLE_CHARS), course, label]
    }));
    more(page, shown.len(), MAX_QUESTIONS);
}

fn notices(page: &mut Page, run: &Run, other_runs: &[String]) {
    let restarts = run.restarts.iter().map(|step| format!("Restarted at step {step}; the later attempt counts."));
    let others = other_runs.iter().map(|name| format!("Another run is here too: --run {name:?}"));
    let listed = run.notices.listed.iter().map(|notice| {
        let line = notice.line.map(|line| format!(":{line}")).unwrap_or_default();
        format!("{}{line}: {}", notice.file, notice.message)
    });
    let notices: Vec<String> = restarts.chain(others).chain(listed).collect();
    if !notices.is_empty() {
        page.heading("Notices");
        notices.iter().take(MAX_ITEMS).for_each(|notice| page.wrapped("  - ", notice));
        more(page, notices.len(), MAX_ITEMS);
    }
}

fn more(page: &mut Page, total: usize, shown: usize) {
    if total > shown {
        page.wrapped("  ", &format!("… and {} more, which --json lists.", count(total - shown)));
    }
}
