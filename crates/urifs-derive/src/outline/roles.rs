//! What each kind of syntax node means for an outline, language by language.

use crate::Language;

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    /// A definition whose inside is not listed.
    Symbol,
    /// A definition whose body holds members.
    Container,
    /// A name for a value. It has members if the value is a class or an object.
    Variable,
    /// The same, but listed only if the value is a function, a class or an object with members.
    Holder,
    /// A definition if it has a body, and else a mention.
    Specifier,
    /// An assignment, listed if it is at the top and its name is in capitals.
    Constant,
    /// A keyword or decorators around definitions. It is part of a sole definition inside it.
    Wrapper,
    /// Holds definitions that are listed as if it were not there.
    Group,
    /// Belongs to the definition that starts on the next line.
    Comment,
    /// Belongs to the next definition, and is left out of its label.
    Attribute,
}

use Role::*;

/// Each role with its node kinds, separated by spaces.
type Table = &'static [(Role, &'static str)];

const RUST: Table = &[
    (
        Symbol,
        "function_item function_signature_item struct_item enum_item union_item type_item \
         associated_type const_item static_item macro_definition",
    ),
    (Container, "impl_item trait_item mod_item foreign_mod_item"),
    (Comment, "line_comment block_comment"),
    (Attribute, "attribute_item"),
];

const C: Table = &[
    (Symbol, "function_definition declaration type_definition preproc_def preproc_function_def"),
    (Specifier, "struct_specifier union_specifier enum_specifier"),
    (
        Group,
        "preproc_if preproc_ifdef preproc_else preproc_elif preproc_elifdef \
         linkage_specification declaration_list",
    ),
    (Comment, "comment"),
];

const PYTHON: Table = &[
    (Symbol, "function_definition type_alias_statement"),
    (Container, "class_definition"),
    (Constant, "assignment"),
    (Wrapper, "decorated_definition expression_statement"),
    (
        Group,
        "block if_statement elif_clause else_clause try_statement except_clause finally_clause \
         with_statement",
    ),
    (Comment, "comment"),
    (Attribute, "decorator"),
];

/// JavaScript and TypeScript. Expressions are met only as default exports.
const SCRIPT: Table = &[
    (
        Symbol,
        "function_declaration generator_function_declaration function_signature \
         method_definition method_signature abstract_method_signature type_alias_declaration \
         enum_declaration function_expression generator_function arrow_function",
    ),
    (
        Container,
        "class_declaration abstract_class_declaration class interface_declaration \
         internal_module module object",
    ),
    (Variable, "variable_declarator"),
    (Holder, "field_definition public_field_definition pair assignment_expression"),
    (
        Wrapper,
        "export_statement ambient_declaration expression_statement lexical_declaration \
         variable_declaration",
    ),
    (Group, "statement_block if_statement else_clause"),
    (Comment, "comment"),
    (Attribute, "decorator"),
];

const GO: Table = &[
    (Symbol, "function_declaration method_declaration method_elem type_alias const_spec var_spec"),
    (Container, "type_spec"),
    (Wrapper, "type_declaration const_declaration var_declaration"),
    (Group, "var_spec_list"),
    (Comment, "comment"),
];

const JAVA: Table = &[
    (
        Symbol,
        "method_declaration constructor_declaration compact_constructor_declaration \
         annotation_type_element_declaration constant_declaration module_declaration",
    ),
    (
        Container,
        "class_declaration interface_declaration enum_declaration record_declaration \
         annotation_type_declaration",
    ),
    (Group, "enum_body_declarations"),
    (Comment, "line_comment block_comment"),
    (Attribute, "annotation marker_annotation"),
];

/// The roles of one language, by the grammar's numbers for its node kinds.
pub struct Roles(Vec<Option<Role>>);

impl Roles {
    pub fn new(language: Language) -> Self {
        let table = match language {
            Language::Rust => RUST,
            Language::C => C,
            Language::Python => PYTHON,
            Language::JavaScript | Language::TypeScript | Language::Tsx => SCRIPT,
            Language::Go => GO,
            Language::Java => JAVA,
        };
        let grammar = language.grammar();
        let mut roles = vec![None; grammar.node_kind_count()];
        for (role, kinds) in table {
            // A kind that only TypeScript has is number 0 in JavaScript, which no node bears.
            for kind in kinds.split(' ') {
                roles[usize::from(grammar.id_for_node_kind(kind, true))] = Some(*role);
            }
        }
        Self(roles)
    }

    pub fn of(&self, node: tree_sitter::Node) -> Option<Role> {
        if node.is_error() { Some(Group) } else { *self.0.get(usize::from(node.kind_id()))? }
    }

    /// Whether the node is a comment or an attribute.
    pub fn is_remark(&self, node: tree_sitter::Node) -> bool {
        matches!(self.of(node), Some(Comment | Attribute))
    }
}
