//! What a trainer's module declares: its file formats, its names for metrics, and how its files join.
//!
//! Every field but the name and the formats has a default, so the smallest trainer is
//! `Trainer { name: "…", formats: &[…], ..Trainer::DEFAULT }`.

use super::formats::terminal::DialectEntry;
use super::formats::{ArchiveFormat, DatabaseFormat, Format};
use super::part::Part;
use super::series::Placed;
use super::{Context, Fault, OpenError, Options};
use crate::base::limits::Limit;
use crate::run::{Point, Scalars, Signal};

/// A producer of files: a trainer, a logger, or Rollscope itself.
pub struct Trainer {
    /// As it stands in the sentence that lists the known formats. No two trainers have the same.
    pub name: &'static str,
    /// Whether that sentence names it.
    pub is_listed: bool,
    pub formats: &'static [Format],
    pub archive: Option<ArchiveFormat>,
    pub database: Option<DatabaseFormat>,
    /// What it prints to a terminal.
    pub terminal: Option<DialectEntry>,
    pub metrics: MetricNames,
    pub joining: JoinRules,
}

impl Trainer {
    pub const DEFAULT: Self = Self {
        name: "",
        is_listed: true,
        formats: &[],
        archive: None,
        database: None,
        terminal: None,
        metrics: MetricNames::NONE,
        joining: JoinRules::DEFAULT,
    };

    pub fn holds_only_curves(&self) -> bool {
        self.joining.kind == FileKind::Curves
    }

    /// Files of one folder are bundled when this is the same for them.
    pub fn family(&self) -> (FileKind, &'static str) {
        match self.joining.kind {
            FileKind::TrainerOutput => (FileKind::TrainerOutput, self.joining.built_on.unwrap_or(self.name)),
            kind => (kind, ""),
        }
    }
}

/// A trainer's share of the table in [`super::series`]. The names hold in any file that carries curves.
pub struct MetricNames {
    /// Names for the mean total reward, surest first.
    pub rewards: &'static [&'static str],
    /// Other names, each with the name in [`crate::run::logged`] that it means.
    pub curves: &'static [(&'static str, &'static str)],
    /// Names for each signal, surest first.
    pub signals: &'static [(Signal, &'static str)],
    /// Curves that give the step of the checkpoint that a check scored, where the check is logged later.
    pub checkpoint_steps: &'static [&'static str],
    /// The component that a logged name declares as the one to go by in validation.
    pub declared_metric: Option<fn(&str) -> Option<&str>>,
    /// Given a validation curve's name and a metric's, the k for which the curve is that metric's pass@k.
    pub pass_at_k: Option<fn(&str, &str) -> Option<u32>>,
    pub derived: &'static [DerivedCurve],
    /// Columns of a log that give the trainer's own step, and so outrank one named `step`.
    pub step_columns: &'static [&'static str],
    /// The split or validation set of a name that does not simply begin with `train/` or `eval/`.
    pub place: Option<fn(&str) -> Option<Placed<'_>>>,
    /// Given all the values of one logging call, the validation set that they are about, if only some say so.
    pub set_of_entry: Option<SetOfEntry>,
    /// Sorts out what the names of a run's curves show only together.
    pub rearrange: Option<Rearrange>,
    /// The reward component that a curve is the mean of.
    pub component: Option<fn(&str) -> Option<&str>>,
    /// Recognises a mean reward whose name varies. It outranks `rewards`.
    pub is_reward: Option<fn(&str) -> bool>,
    /// Recognises a curve to offer as a guess where no reward was logged.
    pub is_stand_in_reward: Option<fn(&str) -> bool>,
    /// Puts the slashes back into a name that varies, after a download made underscores of them.
    pub restore_slashes: Option<fn(&str) -> Option<String>>,
}

type SetOfEntry = fn(&[(String, f64)]) -> Option<&str>;
type Rearrange = fn(&mut Scalars) -> Result<(), Limit>;

impl MetricNames {
    pub const NONE: Self = Self {
        rewards: &[],
        curves: &[],
        signals: &[],
        checkpoint_steps: &[],
        declared_metric: None,
        pass_at_k: None,
        derived: &[],
        step_columns: &[],
        place: None,
        set_of_entry: None,
        rearrange: None,
        component: None,
        is_reward: None,
        is_stand_in_reward: None,
        restore_slashes: None,
    };
}

/// A curve that the trainer does not log, but that follows from some that it does.
pub struct DerivedCurve {
    /// Its name in [`crate::run::logged`].
    pub name: &'static str,
    pub inputs: &'static [&'static str],
    /// Its points in one mode.
    pub compute: fn(&Scalars, &str) -> Vec<Point>,
}

/// What a file is to its run.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum FileKind {
    /// All of it. The file joins no other.
    WholeRun,
    /// Rollouts in Rollscope's own rows, under a name that the user chose.
    Rows,
    /// Rollouts in any other table, under a name that the user chose. It may join rows.
    Table,
    /// One of the files that a trainer writes. It joins only that trainer's other files, and curves.
    TrainerOutput,
    /// Curves that any trainer may have logged.
    Curves,
}

type PassOver = fn(&mut Vec<Part>) -> Vec<OpenError>;
type BeforeGrouping = fn(&mut Vec<Part>, Context) -> Result<(), Fault>;
type BeforeMerging = fn(&mut [Part], &Options) -> Result<(), Fault>;

/// How [`super::join`] treats a trainer's files.
pub struct JoinRules {
    pub kind: FileKind,
    /// The name of the trainer whose files may make a run with this one's.
    pub built_on: Option<&'static str>,
    /// Two files of one folder are always two runs, unless they have steps.
    pub is_one_run_per_file: bool,
    /// The trainer names the files, so a name says nothing of which run a file is from.
    pub names_files_itself: bool,
    /// Its files are evaluations, and a number in their paths may be the checkpoint's step.
    pub evaluates_checkpoints: bool,
    /// The files lie in folders that the user names, side by side.
    pub uses_sibling_folders: bool,
    /// `before_grouping` removes repeated rollouts, so a file that looks like a copy is not one.
    pub removes_repeats_itself: bool,
    /// Whether two files of one folder can both have rollouts at one step of one run.
    pub may_share_steps: fn(&Part, &Part) -> bool,
    /// Whether a resumed run starts a new log like this one, which may then disagree with the old.
    pub is_restarted_log: fn(&Part) -> bool,
    /// Gets every trainer's parts, and takes out those that its own files make needless.
    pub pass_over: Option<PassOver>,
    /// Gets all of this trainer's parts, before they are grouped into runs.
    pub before_grouping: Option<BeforeGrouping>,
    /// Gets the parts of one run, other loggers' curves included.
    pub before_merging: Option<BeforeMerging>,
    /// Gets the run as one part.
    pub after_merging: Option<fn(&mut Part)>,
}

impl JoinRules {
    pub const DEFAULT: Self = Self {
        kind: FileKind::TrainerOutput,
        built_on: None,
        is_one_run_per_file: false,
        names_files_itself: false,
        evaluates_checkpoints: false,
        uses_sibling_folders: false,
        removes_repeats_itself: false,
        may_share_steps: |_, _| false,
        is_restarted_log: |_| false,
        pass_over: None,
        before_grouping: None,
        before_merging: None,
        after_merging: None,
    };

    pub const OWN_NAMES: Self = Self { names_files_itself: true, ..Self::DEFAULT };

    pub const EVALUATIONS: Self = Self { evaluates_checkpoints: true, ..Self::OWN_NAMES };

    pub const CURVES: Self = Self { kind: FileKind::Curves, ..Self::DEFAULT };
}
