//! Rows as aligned columns of plain text.

use unicode_width::UnicodeWidthStr;

use crate::diagnostic::shortened;

/// Indents by two spaces, and keeps every row to one line.
pub(crate) fn table<const N: usize>(rows: impl IntoIterator<Item = [String; N]>) -> String {
    let rows: Vec<_> = rows
        .into_iter()
        .map(|row| row.map(|cell| shortened(&cell, 300).replace(['\n', '\t'], " ")))
        .collect();
    let widths: [usize; N] = std::array::from_fn(|column| {
        rows.iter()
            .map(|row| row[column].width())
            .max()
            .unwrap_or_default()
            .min(44)
    });
    let line = |row: &[String; N]| {
        let cells = row
            .iter()
            .zip(widths)
            .filter(|(_, width)| *width > 0)
            .map(|(cell, width)| {
                format!("  {cell}{}", " ".repeat(width.saturating_sub(cell.width())))
            });
        format!("{}\n", cells.collect::<String>().trim_end())
    };
    rows.iter().map(line).collect()
}
