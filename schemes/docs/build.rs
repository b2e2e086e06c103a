//! Lists the pages of the manual, so that a new page is served without a change of code.

use std::{env, fs, io, path::Path};

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=manual");
    let mut pages = Vec::new();
    for page in fs::read_dir("manual")? {
        let page = page?;
        if let Some(name) = page.file_name().to_str().filter(|name| name.ends_with(".md")) {
            pages.push(format!("({name:?}, include_str!(concat!(env!(\"CARGO_MANIFEST_DIR\"), \"/manual/\", {name:?})))"));
        }
    }
    pages.sort();
    let out = env::var_os("OUT_DIR").ok_or(io::ErrorKind::NotFound)?;
    fs::write(Path::new(&out).join("manual.rs"), format!("&[{}]", pages.join(",")))
}
