//! Editing which column of a table has which role.

use crate::import::{Mapping, Role};

pub fn role_of(mapping: &Mapping, column: &str) -> Option<Role> {
    mapping.iter().find(|(_, name)| name == column).map(|&(role, _)| role)
}

/// A column has one role at most, and only reward components may be in several columns.
pub fn assign(mapping: &mut Mapping, column: &str, role: Option<Role>) {
    mapping.retain(|(_, name)| name != column);
    let Some(role) = role else { return };
    if role != Role::Component {
        mapping.retain(|&(held, _)| held != role);
    }
    mapping.push((role, column.into()));
}

pub fn has_score(mapping: &Mapping) -> bool {
    mapping.iter().any(|(role, _)| matches!(role, Role::Reward | Role::Component))
}

/// Gives each unused role the empty name, since the importer would guess a column for one that is left out.
pub fn with_unused_roles(mut mapping: Mapping) -> Mapping {
    for role in Role::ALL {
        if mapping.iter().all(|&(held, _)| held != role) {
            mapping.push((role, String::new()));
        }
    }
    mapping
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_role_moves_to_the_column_that_is_given_it() {
        let mut mapping = vec![(Role::Reward, "a".into()), (Role::Step, "b".into())];
        assign(&mut mapping, "b", Some(Role::Reward));
        assert_eq!(mapping, [(Role::Reward, "b".into())]);
        assign(&mut mapping, "b", None);
        assert!(!has_score(&mapping));
    }

    #[test]
    fn several_columns_may_be_components() {
        let mut mapping = vec![(Role::Component, "a".into())];
        assign(&mut mapping, "b", Some(Role::Component));
        let roles = ["a", "b", "c"].map(|column| role_of(&mapping, column));
        assert_eq!(roles, [Some(Role::Component), Some(Role::Component), None]);
        assert!(has_score(&mapping));
    }

    #[test]
    fn unused_roles_are_marked_as_such() {
        let mapping = with_unused_roles(vec![(Role::Reward, "a".into())]);
        assert_eq!(mapping.len(), Role::ALL.len());
        assert!(mapping.contains(&(Role::Step, String::new())));
        assert!(!mapping.contains(&(Role::Reward, String::new())));
    }
}
