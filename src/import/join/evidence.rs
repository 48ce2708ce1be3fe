//! What speaks for two bundles being one run, and what against.

use super::bundle::Bundle;
use super::curve_sample::Agreement;
use crate::import::paths;
use crate::import::trainer::FileKind;

/// The evidence that two bundles are one run. Each field outranks those below it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Nearness {
    curves_agree: bool,
    is_named_alike: bool,
    has_same_folders: bool,
    shared_folders: usize,
}

impl Nearness {
    pub fn reason(self) -> &'static str {
        if self.curves_agree {
            "their curves agree"
        } else if self.is_named_alike {
            "they have the same name"
        } else if self.has_same_folders {
            "they lie in one folder and complete each other"
        } else {
            "they lie near each other and complete each other"
        }
    }
}

/// Whether a third, to which each has this `nearness`, could take them both. One whole log may vouch for two halves.
pub fn could_both_join(a: &Bundle, b: &Bundle, nearness: Nearness) -> bool {
    match a.curves.compare(&b.curves) {
        _ if !may_be_one_run(a, b) => false,
        Agreement::Differ => false,
        Agreement::NoSharedPoint => nearness.curves_agree || a.roles.is_disjoint(&b.roles),
        Agreement::Slight | Agreement::Clear => true,
    }
}

/// Whether nothing but their curves could speak against it.
pub fn may_be_one_run(a: &Bundle, b: &Bundle) -> bool {
    let trainers_fit = match (a.trainer.joining.kind, b.trainer.joining.kind) {
        (FileKind::Curves, _) | (_, FileKind::Curves) => true,
        (FileKind::Rows | FileKind::Table, FileKind::Rows | FileKind::Table) => true,
        _ => a.trainer.family() == b.trainer.family(),
    };
    let labels = a.label.as_ref().zip(b.label.as_ref());
    let are_named_apart = labels.is_some_and(|(a, b)| a.given_by == b.given_by && a.name != b.name);
    trainers_fit && !are_named_apart && !a.stands_alone && !b.stands_alone && !a.claims_a_step_of(b)
}

/// `None` when there is too little evidence that they are one run.
pub fn nearness(a: &Bundle, b: &Bundle) -> Option<Nearness> {
    if !may_be_one_run(a, b) {
        return None;
    }
    let agreement = a.curves.compare(&b.curves);
    let labels_match = a.label.as_ref().zip(b.label.as_ref()).map(|(a, b)| a.name == b.name);
    let has_same_folders = a.run_folders == b.run_folders;
    let has_same_name = has_same_folders && !a.name_key.is_empty() && a.name_key == b.name_key;
    let nearness = Nearness {
        curves_agree: agreement == Agreement::Clear,
        is_named_alike: has_same_name || is_named_after(a, b) || is_named_after(b, a),
        has_same_folders,
        shared_folders: shared_length(&a.run_folders, &b.run_folders),
    };
    let is_nested = nearness.shared_folders == a.run_folders.len().min(b.run_folders.len());
    let share_a_role = !a.roles.is_disjoint(&b.roles);
    let fits = match agreement {
        Agreement::Differ => false,
        Agreement::Clear => true,
        _ if labels_match == Some(false) || are_variants(&a.name_key, &b.name_key) => false,
        // A logger's copy of a short log.
        Agreement::Slight => (is_nested || nearness.is_named_alike) && (a.formats != b.formats || !share_a_role),
        Agreement::NoSharedPoint if share_a_role => false,
        Agreement::NoSharedPoint if has_same_folders || nearness.is_named_alike || labels_match.is_some() => true,
        Agreement::NoSharedPoint if !a.curves.is_empty() && !b.curves.is_empty() => false,
        Agreement::NoSharedPoint => {
            let uses_sibling_folders = [a, b].iter().any(|bundle| bundle.trainer.joining.uses_sibling_folders);
            let has_log = !a.has_rollouts() || !b.has_rollouts();
            (uses_sibling_folders && lie_side_by_side(a, b, has_log)) || (is_nested && has_log)
        }
    };
    fits.then_some(nearness)
}

/// Names such as `lr1e-6_seed0` and `lr3e-6_seed1`, or `exp_a` and `exp_b`, are those of two experiments.
fn are_variants(a: &str, b: &str) -> bool {
    let is_marker = |word: &str| word.len() == 1 || word.bytes().all(|byte| byte.is_ascii_digit());
    let mut pairs = a.split(' ').zip(b.split(' '));
    a != b
        && a.contains(' ')
        && a.split(' ').count() == b.split(' ').count()
        && pairs.all(|(a, b)| a == b || (is_marker(a) && is_marker(b)))
}

/// Whether their folders have one parent, or one holds the other. A log may lie a level deeper.
fn lie_side_by_side(a: &Bundle, b: &Bundle, has_log: bool) -> bool {
    let [a, b] = [a, b].map(|bundle| {
        paths::base_folder(bundle.first_part().place()).split('/').filter(|name| !name.is_empty()).collect::<Vec<_>>()
    });
    let shared = shared_length(&a, &b);
    let (a_depth, b_depth) = (a.len() - shared, b.len() - shared);
    a_depth == 0 || b_depth == 0 || a_depth + b_depth <= 2 + usize::from(has_log)
}

/// The key that a folder would have if it were named after the bundle's label, or else after its log.
pub fn own_name_key(bundle: &Bundle) -> Option<String> {
    let log_name = || (!bundle.curves.is_empty()).then(|| paths::stem(&bundle.first_part().path));
    let name = bundle.label.as_ref().map(|label| label.name.as_str()).or_else(log_name)?;
    paths::run_folders(&format!("{name}/")).pop().map(|folder| folder.key)
}

fn is_named_after(bundle: &Bundle, other: &Bundle) -> bool {
    own_name_key(bundle).is_some_and(|key| other.run_folders.contains(&key))
}

fn shared_length<T: PartialEq>(a: &[T], b: &[T]) -> usize {
    a.iter().zip(b).take_while(|(a, b)| a == b).count()
}
