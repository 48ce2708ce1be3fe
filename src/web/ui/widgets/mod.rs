//! Small parts that every tab uses.

mod buttons;
mod colours;
mod controls;
mod disclosure;
mod drawn_rows;
mod fields;
mod gradual;
mod menu;
mod reward;
mod row_list;
mod status;
mod text;
mod tooltip;
mod viewport;

pub use self::buttons::{button, symbol_button, toggle};
pub use self::colours::{mosaic, swatches};
pub use self::controls::{ComponentChoice, NumberField, SearchBox, Segments, Select};
pub use self::disclosure::{Disclosure, use_toggle};
pub use self::drawn_rows::draw_rows;
pub use self::fields::{TextKind, fields, folded, folded_fields};
pub use self::gradual::use_gradual;
pub use self::menu::Menu;
pub use self::reward::RewardChip;
pub use self::row_list::RowList;
pub use self::status::{empty_state, expression_error, failure, pill, tone_class};
pub use self::text::{LongText, highlighted, properties};
pub use self::tooltip::{Tooltip, TooltipHandle};
pub use self::viewport::{data_index, focus_in_place, hold_in_place, show_nearest, until_drawn, use_viewport};
pub use crate::web::content::reward::{describe_outcome, outcome_class};
pub use crate::web::content::values::steps_text;
pub use crate::web::geometry::scrolling::{items_in_view, scroll_offset_for};
pub use crate::web::input::cursor::Cursor;

/// A CSS length.
pub fn px(length: f64) -> String {
    format!("{length}px")
}
