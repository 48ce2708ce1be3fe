//! Runs are told apart by id, whatever they are called.

use super::page::{Files, Page, Reply, opening, rows};
use crate::engine::queries::open::Purpose;
use crate::engine::queries::summary::Summarise;
use crate::engine::{Remedy, RunId};

const URL: &str = "https://host.test/run.jsonl";

fn file(path: &str, name: &str, steps: u32) -> Files {
    vec![(path.into(), rows(name, steps).into())]
}

fn rollouts_of(page: &Page, run: RunId) -> usize {
    page.ask(Summarise(run)).unwrap().train.rollouts
}

#[test]
fn three_runs_of_one_name_are_three_runs() {
    let page = Page::showing("run.jsonl", rows("grpo", 2));
    let [second, third] =
        [3, 4].map(|steps| page.open_files_for(Purpose::Compare, &file("run.jsonl", "grpo", steps)).unwrap().run);
    assert_eq!([page.shown(), second, third].map(|run| rollouts_of(&page, run)), [2, 3, 4]);
    let offered: Vec<_> = page.summary().comparables.into_iter().map(|run| (run.id, run.label)).collect();
    assert_eq!(offered, [(third, "grpo (2)".into()), (second, "grpo".into())]);
}

#[test]
fn an_address_compared_twice_is_one_run() {
    let page = Page::showing("run.jsonl", rows("ours", 2));
    let mut ids = Vec::new();
    for (url, steps) in [(URL, 3), ("../run.jsonl", 4)] {
        page.serve(URL, Reply::ok(rows("theirs", steps)));
        ids.push(page.ask(opening(url, Purpose::Compare)).unwrap().run);
    }
    assert_eq!(page.comparable_labels(), ["theirs"]);
    assert_eq!((ids[0], rollouts_of(&page, ids[0])), (ids[1], 4));
}

#[test]
fn a_run_that_is_renamed_while_it_is_followed_keeps_its_id() {
    let page = Page::new();
    page.serve(URL, Reply::ok(rows("before", 2)));
    let id = page.open(URL).unwrap().run;
    page.serve(URL, Reply::ok(rows("after", 3)));
    assert_eq!(page.refresh(), Ok(true));
    assert_eq!((page.shown(), page.summary().line.name), (id, "after".into()));
}

#[test]
fn a_reload_keeps_ids_and_compared_runs_though_the_order_changes() {
    let both = |a_steps| [file("a/run.jsonl", "a", a_steps), file("b/run.jsonl", "b", 5)].concat();
    let page = Page::new();
    page.open_files(&both(2)).unwrap();
    page.show("a").unwrap();
    let other = page.open_files_for(Purpose::Compare, &file("c.jsonl", "c", 1)).unwrap().run;
    assert_eq!(page.open_files_for(Purpose::Reload, &both(9)).unwrap().run, page.shown());
    assert_eq!([page.shown(), other].map(|run| rollouts_of(&page, run)), [9, 1]);
}

#[test]
fn the_id_of_a_closed_run_never_names_the_next() {
    let page = Page::showing("run.jsonl", rows("same", 2));
    let old = page.shown();
    page.open_files(&file("run.jsonl", "same", 3)).unwrap();
    assert_eq!(page.ask(Summarise(old)).unwrap_err().remedy, Remedy::AwaitNextRun);
}
