//! A W&B run folder, as the library wrote it.

use super::*;

fn first_launch() -> Files {
    fixture("wandb-folder").into_iter().filter(|(path, _)| path.contains("_100000-")).collect()
}

#[test]
fn a_launch_has_its_config_and_the_cause_of_its_exit() {
    let run = &runs(&first_launch())[0];
    assert_eq!((run.details.total_steps(), &run.details.0["config"]["lora"]["r"]), (Some(8), &8.into()));
    assert!(run.details.has_failed());
    assert_eq!(run.last_error().unwrap().message, "torch.OutOfMemoryError: CUDA out of memory.");
    assert_eq!(run.scalars.get("train", "not_finite/grad_norm", 3), Some(1.0));
    assert!(run.scalars.names("train").all(|name| !name.starts_with("completions")));
}

#[test]
fn a_resume_replaces_the_tables_of_the_steps_that_it_redid() {
    let run = &runs(&fixture("wandb-folder"))[0];
    let at_five: Vec<_> =
        run.counted().filter(|rollout| rollout.step == 5).filter_map(|rollout| rollout.reward).collect();
    assert_eq!((at_five, run.restarts.clone()), (vec![0.5, 0.25], vec![5]));
}

#[test]
fn a_file_that_is_cut_off_keeps_what_came_before() {
    let mut files = first_launch();
    files.retain(|(path, _)| path.ends_with(".wandb"));
    let bytes = &mut files[0].1;
    bytes.truncate(bytes.len() / 2);
    let run = &runs(&files)[0];
    assert_eq!(logged_rewards(run, "train")[..2], [(1, 0.0625), (2, 0.125)]);
    assert!(has_notice(run, "cut off") && run.details.text("status").is_none());
}

#[test]
fn the_link_to_the_latest_run_adds_nothing() {
    let mut files = first_launch();
    let link = |(path, bytes): &(String, Vec<u8>)| {
        (path.replace("offline-run-20300101_100000-sums0001", "latest-run"), bytes.clone())
    };
    files.extend(first_launch().iter().map(link));
    assert_eq!(runs(&files).iter().map(|run| run.rollouts.len()).collect::<Vec<_>>(), [4]);
}

#[test]
fn a_summary_alone_is_refused_with_where_the_history_is() {
    let summary = r#"{"_step": 28, "eval/reward": 0.5, "_wandb": {"runtime": 3}}"#;
    assert!(fault(&texts(&[("summary.json", summary)])).to_string().contains("run-ID.wandb"));
}

#[test]
fn a_crash_in_the_terminal_outranks_a_complete_run_only_if_it_came_last() {
    let status_beside = |last_step: Step| {
        let mut files = fixture("wandb-folder");
        let logged = logged_rewards(&runs(&files)[0], "train");
        let entry = |(step, reward): &(Step, f64)| format!("{{'reward': {reward}, 'epoch': {step}, 'step': {step}}}\n");
        let entries: String = logged.iter().filter(|(step, _)| *step <= last_step).map(entry).collect();
        let log = entries + "Traceback (most recent call last):\n  File \"a.py\", line 1, in f\nOSError: full\n";
        files.push(("wandb-folder/train.log".into(), log.into()));
        runs(&files).iter().map(|run| run.details.text("status").unwrap()).collect::<Vec<_>>()
    };
    assert_eq!([status_beside(Step::MAX), status_beside(4)], [["failed"], ["complete"]]);
}
