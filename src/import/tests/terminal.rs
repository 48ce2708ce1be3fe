//! Terminal logs: each trainer's lines, restarts, crashes, and logs that are cut off.

use super::*;

fn run_of(log: &str) -> Run {
    runs(&texts(&[("out/train.log", log)])).remove(0)
}

fn verl(steps: impl Iterator<Item = Step>, offset: f64) -> String {
    steps
        .map(|step| format!("step:{step} - critic/score/mean:{} - actor/lr:0.000\n", offset + f64::from(step)))
        .collect()
}

fn crash(exception: &str) -> String {
    format!("Traceback (most recent call last):\n  File \"a.py\", line 1, in f\n{exception}\n")
}

#[test]
fn each_trainers_lines_give_its_training_and_validation_reward() {
    let swift = "Train:  50%|# | 1/2 [00:01<00:01]{'loss': 0.0, 'reward': 0.25, 'epoch': 0.5, 'global_step/max_steps': '1/2'}\n\
        {'eval_reward': 0.5, 'epoch': 0.5, 'global_step/max_steps': '1/2'}\n";
    let nemo = "=== Step 1/2 ===\n📊 Training Results:\n  • Avg Reward: 0.2500\n▶ Starting validation at step 1...\n  \
        • Accuracy: 0.5000\n";
    let areal = "INFO: Epoch 1/1 Step 1/2 Train step 1/2 done.\n│ rollout/reward │ 9.0e-01 │ eval-rollout/reward │ 5.0e-01 │\n\
        │ ppo_actor/task_reward/avg │ 2.5000e-01 │   │   │\n";
    let slime = "a.py:1 - rollout 1: {'rollout/raw_reward': 0.25, 'rollout/rewards': 0.0}\n\
        a.py:2 - eval 1: {'eval/aime': 0.5, 'eval/aime-truncated_ratio': 0.1}\n";
    let openrlhf = "INFO ✨ Global step 1: {'reward': 0.25}\n\
        INFO ✨ Evaluation completed in 0:01, global_step 1, eval_metrics: {'eval_math_pass8': 0.9, 'eval_math_pass1': 0.5}\n";
    for log in [swift, nemo, areal, slime, openrlhf] {
        let run = run_of(log);
        assert_eq!(
            (logged_rewards(&run, "train"), logged_rewards(&run, "eval")),
            (vec![(1, 0.25)], vec![(1, 0.5)]),
            "{log}"
        );
    }
}

#[test]
fn metrics_are_found_after_any_amount_of_other_text() {
    let log = format!("{}{}", "Loading the model, please wait\n".repeat(4000), verl(1..3, 0.0));
    assert_eq!(logged_rewards(&run_of(&log), "train"), [(1, 1.0), (2, 2.0)]);
}

#[test]
fn verls_first_and_last_check_stand_before_and_after_steps_that_count_from_zero() {
    let check = |when: &str, score: f64| format!("\"{when} validation metrics: {{'test_score/sums': {score}}}\"\n");
    let run = run_of(&format!("{}{}{}", check("Initial", 0.25), verl(0..3, 0.0), check("Final", 0.75)));
    assert_eq!(logged_rewards(&run, "eval"), [(0, 0.25), (3, 0.75)]);
    assert!(run.details.status_is("complete"));
}

#[test]
fn nemos_steps_go_on_across_epochs() {
    let epoch = |number: u32| {
        format!("== Epoch {number}/2 ==\n== Step 1/2 ==\n• Avg Reward: 1\n== Step 2/2 ==\n• Avg Reward: 2\n")
    };
    assert_eq!(logged_rewards(&run_of(&(epoch(1) + &epoch(2))), "train"), [(1, 1.0), (2, 2.0), (3, 1.0), (4, 2.0)]);
}

#[test]
fn buffered_dictionaries_are_counted_and_the_interval_can_be_set() {
    let entries: String =
        (1..=4).map(|entry| format!("{{'loss': 0.0, 'reward': {entry}, 'epoch': 0.{entry}}}\n")).collect();
    let files = texts(&[("a.log", &format!(" 41%|#  | 41/100 [00:01<00:01]\n{entries}"))]);
    let steps = |run: &Run| logged_rewards(run, "train").iter().map(|&(step, _)| step).collect::<Vec<_>>();
    let guessed = &runs(&files)[0];
    assert_eq!(steps(guessed), [10, 20, 30, 40]);
    assert!(has_notice(guessed, "Logging interval: 10"));
    assert_eq!(steps(&runs_assuming(&files, "interval", "5")[0].run), [5, 10, 15, 20]);
}

#[test]
fn a_resume_drops_what_came_after_its_checkpoint() {
    let run = run_of(&(verl(1..7, 0.0) + &crash("RuntimeError: NCCL error") + &verl(4..6, 0.5)));
    assert_eq!(logged_rewards(&run, "train"), [(1, 1.0), (2, 2.0), (3, 3.0), (4, 4.5), (5, 5.5)]);
    assert_eq!((run.restarts.as_slice(), run.details.has_failed()), ([4].as_slice(), false));
}

#[test]
fn of_two_launches_the_other_can_be_chosen() {
    let files = texts(&[("a.log", &(verl(1..9, 0.0) + &verl(1..3, 0.5) + &crash("ValueError: no")))]);
    let first = &runs(&files)[0];
    assert_eq!((logged_rewards(first, "train").len(), first.details.has_failed()), (8, false));
    let second = &runs_assuming(&files, "launch", "2")[0].run;
    assert_eq!((logged_rewards(second, "train"), second.details.has_failed()), (vec![(1, 1.5), (2, 2.5)], true));
}

#[test]
fn a_crash_sets_the_status_and_leads_with_its_cause() {
    let run = run_of(&(verl(1..3, 0.0) + &crash("KeyError: 'answer'") + &crash("torch.errors.ChildFailedError:")));
    assert!(run.details.has_failed());
    assert_eq!(run.last_error().unwrap().message, "KeyError: 'answer'");
    assert!(run_of(&(verl(1..3, 0.0) + &crash("KeyboardInterrupt"))).details.status_is("cancelled"));
}

#[test]
fn an_error_that_the_run_has_lived_through_is_no_crash() {
    let graders = crash("sympy.SympifyError: cannot parse");
    let run = run_of(&(verl(1..3, 0.0) + &graders + &verl(3..5, 0.0) + &graders));
    assert_eq!((run.details.text("status"), run.logs.len()), (None, 1));
}

#[test]
fn the_error_stream_joins_the_log_of_its_name_and_no_other() {
    let files = [("job1.out", verl(1..3, 0.0)), ("job1.err", crash("KeyError: 1")), ("job2.out", verl(1..3, 0.5))];
    let found = runs(&files.into_iter().map(|(path, text)| (path.into(), text.into())).collect());
    let failed = |run: &Run| (logged_rewards(run, "train")[0].1, run.details.has_failed());
    assert_eq!(found.iter().map(failed).collect::<Vec<_>>(), [(1.0, true), (1.5, false)]);
    assert!(fault(&texts(&[("job.err", &crash("KeyError: 1"))])).to_string().contains("ends with an error: KeyError"));
}

#[test]
fn a_number_that_is_cut_off_is_not_read() {
    let whole = verl(1..3, 0.0);
    let cut = run_of(&format!("{whole}step:3 - critic/score/mean:0.1"));
    assert_eq!(logged_rewards(&cut, "train").len(), 2);
    assert!(has_notice(&cut, "cut off"));
    assert_eq!(run_of(whole.trim_end()).scalars, run_of(&whole).scalars);
}

#[test]
fn a_table_whose_cells_quote_a_log_is_a_table() {
    let cell = crash("KeyError: 1") + "ERROR one\nERROR two\n";
    let table = format!("step,prompt,completion,reward\n1,a,\"{}\",1\n", cell.replace('"', "'"));
    assert_eq!(runs(&texts(&[("a.csv", &table)]))[0].rollouts.len(), 1);
}

#[test]
fn a_printed_copy_joins_the_exact_log_and_yields_to_it() {
    let reward = |step: u32| 0.123_456 * f64::from(step);
    let exact: String = (1..6)
        .map(|step| format!("{{\"step\": {step}, \"data\": {{\"critic/score/mean\": {}}}}}\n", reward(step)))
        .collect();
    let printed: String = (1..6).map(|step| format!("step:{step} - critic/score/mean:{:.3}\n", reward(step))).collect();
    let found = runs(&texts(&[("a/sums.jsonl", &exact), ("b/slurm-7.out", &printed)]));
    assert_eq!((found.len(), logged_rewards(&found[0], "train")[0].1), (1, reward(1)));
}

#[test]
fn what_a_launcher_puts_before_each_line_changes_nothing() {
    let log = verl(1..4, 0.0) + &crash("KeyError: 'answer'");
    for prefix in [
        "trainer-1  | ",
        "[pod/grpo-0/main] ",
        "2030-01-01T10:00:00.123456789+01:00 stdout F ",
        " 3: ",
        "Jan 01 10:00:00 ",
        "Jan  1 10:00:00 gpu7 python[41]: ",
        "[1,0]<stdout>:",
        "node1: [rank3]: ",
    ] {
        let run = run_of(&log.lines().map(|line| format!("{prefix}{line}\n")).collect::<String>());
        assert_eq!((&run.scalars, run.details.has_failed()), (&run_of(&log).scalars, true), "{prefix}");
    }
    assert_eq!(logged_rewards(&run_of("[10:00:00] INFO step:1 - critic/score/mean:0.5\n"), "train"), [(1, 0.5)]);
}

#[test]
fn a_log_copied_from_a_web_page_reads_the_same() {
    let log = verl(1..4, 0.0);
    assert_eq!(run_of(&log.replace(' ', "\u{a0}")).scalars, run_of(&log).scalars);
}

#[test]
fn the_tracebacks_of_rich_and_ipython_are_crashes() {
    let rich = "╭── Traceback (most recent call last) ──╮\n│ a.py:1 in f │\n╰──╯\nKeyError: 1\n";
    let ipython = "KeyError      Traceback (most recent call last)\nCell In[3], line 1\n----> 1 f()\nKeyError: 1\n";
    for traceback in [rich, ipython] {
        assert!(run_of(&(verl(1..3, 0.0) + traceback)).details.has_failed(), "{traceback}");
    }
}

#[test]
fn running_out_of_memory_is_never_lived_through() {
    let log = verl(1..3, 0.0) + &crash("RuntimeError: bad answer") + &verl(3..5, 0.0);
    assert!(run_of(&(log + &crash("RuntimeError: CUDA out of memory"))).details.has_failed());
}

fn bar(done: Step) -> String {
    format!(" {done}%|#  | {done}/100 [00:01<00:01]\r")
}

/// TRL's entries at every fifth step, with or without their bars.
fn trl(steps: std::ops::RangeInclusive<Step>, name: &str, has_bars: bool) -> String {
    let bar_if_drawn = |done| if has_bars { bar(done) } else { String::new() };
    let entry = |step: Step| {
        format!("{}{{'loss': 0.0, '{name}': {step}, 'epoch': {}}}\n", bar_if_drawn(step), f64::from(step) / 100.0)
    };
    bar_if_drawn(0) + &steps.step_by(5).map(entry).collect::<String>()
}

#[test]
fn a_bar_that_goes_on_after_a_traceback_shows_that_it_was_no_crash() {
    let log = trl(5..=20, "reward", true) + &crash("KeyError: 1");
    assert!(run_of(&(log.clone() + &bar(20))).details.has_failed());
    assert!(!run_of(&(log + &bar(21))).details.has_failed());
}

#[test]
fn trl_can_fail_after_its_last_step() {
    assert!(run_of(&(trl(5..=100, "reward", true) + &crash("OSError: No space left on device"))).details.has_failed());
}

#[test]
fn a_resume_in_trls_log_keeps_its_steps() {
    let summary = "{'train_runtime': 100.0, 'train_steps_per_second': 1.0}\n";
    let expected: Vec<(Step, f64)> = (5..=100).step_by(5).map(|step| (step, step.into())).collect();
    for (has_bars, reached) in [(true, 55), (true, 70), (false, 55), (false, 70)] {
        let log = trl(5..=reached, "reward", has_bars) + &trl(55..=100, "reward", has_bars) + summary;
        assert_eq!(logged_rewards(&run_of(&log), "train"), expected, "{has_bars} {reached}");
    }
}

#[test]
fn supervised_training_before_the_run_is_left_out() {
    let run = run_of(&(trl(5..=100, "mean_token_accuracy", true) + &trl(5..=10, "reward", true)));
    assert_eq!((logged_rewards(&run, "train"), run.restarts.len()), (vec![(5, 5.0), (10, 10.0)], 0));
}

#[test]
fn a_last_number_with_fewer_decimals_than_all_others_is_cut_off() {
    let run =
        run_of("step:1 - critic/score/mean:0.250\nstep:2 - critic/score/mean:0.500\nstep:3 - critic/score/mean:0.7");
    assert_eq!((logged_rewards(&run, "train").len(), has_notice(&run, "cut off")), (2, true));
}

#[test]
fn the_errors_of_a_job_that_was_resumed_do_not_fail_the_run() {
    let named = |log: String| format!("'experiment_name': 'sums',\n{log}");
    let (first, second) = (named(verl(1..9, 0.0)), named(verl(6..12, 0.5)));
    let found = runs(&texts(&[("job1.out", &first), ("job1.err", &crash("KeyError: 1")), ("job2.out", &second)]));
    assert_eq!((found.len(), found[0].details.has_failed()), (1, false));
}

#[test]
fn a_fork_of_a_complete_run_is_no_resume() {
    let named = |log: String| format!("'experiment_name': 'sums',\nTotal training steps: 11\n{log}");
    assert_eq!(runs(&texts(&[("a.log", &named(verl(1..12, 0.0))), ("b.log", &named(verl(6..12, 0.5)))])).len(), 2);
}
