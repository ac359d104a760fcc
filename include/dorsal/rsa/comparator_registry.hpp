#pragma once

#include "dorsal/rsa/chance_level.hpp"
#include "dorsal/rsa/kendall.hpp"
#include "dorsal/rsa/name_table.hpp"

// Run-time selection of a comparator by name, for configuration files and command-line options.

namespace dorsal::rsa {

struct ComparatorTraits {
    std::string_view name;
    std::string_view title;  ///< As it appears within a sentence of a report.
    AnyComparator (*make_comparator)();
};

template <Comparator C>
AnyComparator make_any_comparator() {
    return C{};
}

/// Every comparator that can be selected by name. `AnyComparator` detects a comparator's fast paths from its type.
inline constexpr auto comparator_table = std::to_array<ComparatorTraits>({
    {"spearman", "Spearman's rho", make_any_comparator<Spearman>},
    {"pearson", "Pearson's r", make_any_comparator<Pearson>},
    {"rho-a", "rho-a", make_any_comparator<RhoA>},
    {"tau-a", "Kendall's tau-a", make_any_comparator<KendallTauA>},
    {"tau-b", "Kendall's tau-b", make_any_comparator<KendallTauB>},
    {"cosine", "the cosine", make_any_comparator<Cosine>},
    {"whitened-cosine", "the whitened cosine", make_any_comparator<WhitenedCosine>},
    {"whitened-correlation", "the whitened correlation", make_any_comparator<WhitenedCorrelation>},
    {"cka", "linear CKA", make_any_comparator<Cka>},
});

inline constexpr auto comparator_names = get_row_names(comparator_table);

struct NamedComparator {
    std::string name;
    std::string title;
    AnyComparator comparator;
};

inline NamedComparator parse_comparator(const std::string& name) {
    const ComparatorTraits& traits = find_row(comparator_table, name, "comparison method");
    return {name, std::string(traits.title), traits.make_comparator()};
}

/// The comparator `name` minus its chance level, for scores that are tested against 0. A correlation is unchanged.
inline NamedComparator make_chance_corrected_comparator(const std::string& name) {
    NamedComparator method = parse_comparator(name);
    if (is_zero_by_chance(method.comparator)) return method;
    return {method.name, method.title + " minus its chance level", detail::subtract_chance(method.comparator)};
}

}  // namespace dorsal::rsa
