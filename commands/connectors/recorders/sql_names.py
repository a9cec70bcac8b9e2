"""Names that databases define themselves, and that neither write nor read a user's dataset."""

# Only those that sqlglot leaves unrecognised in some dialect.
FUNCTIONS = frozenset(
    """
    age array_to_json btrim cardinality changes curdate current_schemas current_setting curtime
    date_format date_part datediff datepart datetime dayname epoch epoch_ms every format_type
    from_unixtime getdate isnull json_agg json_array_length json_build_array json_build_object
    json_each json_group_array json_group_object jsonb_agg jsonb_build_array jsonb_build_object
    julianday len list_value make_date make_interval make_timestamp monthname now octet_length
    pg_size_pretty pg_typeof printf quantile_cont quantile_disc range regexp_matches row_to_json
    sqlite_version strftime strptime to_date to_json to_jsonb to_timestamp today total
    unix_timestamp unixepoch version weekday
    duckdb_columns duckdb_constraints duckdb_databases duckdb_indexes duckdb_schemas duckdb_tables
    duckdb_views pragma_foreign_key_list pragma_index_list pragma_table_info pragma_table_list
    """.split()  # noqa: SIM905
)

SCHEMAS = frozenset(["information_schema", "pg_catalog"])
TABLES = frozenset(
    """
    dual duckdb_columns duckdb_tables duckdb_views pg_attribute pg_class pg_indexes pg_namespace
    pg_tables pg_views sqlite_master sqlite_schema
    """.split()  # noqa: SIM905
)

# These take the name of what they describe.
DESCRIBING_PRAGMAS = frozenset(
    """
    foreign_key_check foreign_key_list index_info index_list index_xinfo integrity_check
    quick_check show storage_info table_info table_list table_xinfo
    """.split()  # noqa: SIM905
)
# These only read if they are given no value.
REPORTING_PRAGMAS = frozenset(
    """
    application_id auto_vacuum busy_timeout cache_size collation_list collations compile_options
    data_version database_list database_size encoding foreign_keys freelist_count function_list
    functions journal_mode module_list page_count page_size platform pragma_list query_only
    schema_version show_databases show_tables show_tables_expanded synchronous user_version version
    """.split()  # noqa: SIM905
)
