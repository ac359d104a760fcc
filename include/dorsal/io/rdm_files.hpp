#pragma once

#include <set>

#include "dorsal/io/named_rdms.hpp"
#include "dorsal/rsa/combine.hpp"

namespace dorsal {
namespace detail {

inline constexpr double rdm_format_version = 1;

inline bool has_rdms(const VariableGroup& group) {
    try {
        const Rdm first = convert_to_rdms(group[0]->numbers)[0];
        // A vector of 3 values may be an RGB colour, so an RDM of 3 conditions must be stored as a square.
        return first.size() > 3 || (first.size() == 3 && group[0]->numbers.values.size() % 9 == 0);
    } catch (const Error&) {
        return false;
    }
}

struct RdmSearchResult {
    NamedRdms named_rdms;
    std::vector<std::string> variable_names{};  ///< The source of each RDM, for a structure or cell array.
};

inline RdmSearchResult find_rdms(const ArraySource& source) {
    std::vector<Variable> variables = read_variables(source);
    return with_error_context(source.path.string(), [&]() -> RdmSearchResult {
        if (const Variable* version = find_variable(variables, "dorsal_format");
            version != nullptr && version->numbers.values != std::vector{rdm_format_version}) {
            fail("the file was written by a newer dorsal: its dorsal_format is {}; expected {:g}",
                 join(version->numbers.values), rdm_format_version);
        }
        if (get_array_format(source.path) == ArrayFormat::text) return {extract_text_rdms(variables)};
        if (get_array_format(source.path) == ArrayFormat::hdf5 &&
            find_variable(variables, "dissimilarities") != nullptr)
            return {extract_rsatoolbox_rdms(variables, source)};
        // If there is only one candidate array, its validation error is the most useful message.
        const auto is_array = [](const VariableGroup& candidate) {
            return candidate[0]->numbers.extents.size() > 1 ? candidate[0]->numbers.values.size() > 4
                                                            : candidate[0]->numbers.values.size() > 1;
        };
        std::vector<VariableGroup> arrays = group_variables(variables, source.variable);
        if (arrays.size() > 1) std::erase_if(arrays, std::not_fn(is_array));
        const VariableGroup group = arrays.size() == 1 && arrays[0][0]->is_numeric()
                                        ? arrays[0]
                                        : select_variable_group(variables, source, "RDMs", has_rdms);

        const std::vector<std::string> labels = find_labels(variables);
        RdmSearchResult result;
        for (const Variable* variable : group) {
            const auto extract_rdms = [&] { return convert_to_rdms(variable->numbers, labels); };
            const Variable* name_variable =
                find_variable(variables, Path(variable->name).replace_extension(".name").string());
            for (Rdm& rdm : variables.size() > 1 ? with_error_context(variable->name, extract_rdms) : extract_rdms()) {
                result.named_rdms.rdms.push_back(std::move(rdm));
                result.named_rdms.names.push_back(
                    name_variable != nullptr && name_variable->texts.size() == 1 ? name_variable->texts[0] : "");
                result.variable_names.push_back(variable->name);
            }
        }
        if (const auto names = find_texts(variables, {"names"}); names.size() == result.named_rdms.rdms.size())
            result.named_rdms.names = names;
        return result;
    });
}

/// Returns the index of the opening bracket of the one subscript list in which `names` differ; npos if all are equal.
inline std::size_t find_varying_subscripts(const std::vector<std::string>& names, const ArraySource& source) {
    std::size_t bracket_index = std::string::npos;
    for (const std::string& name : names) {
        if (name == names[0]) continue;
        const auto prefix_length =
            std::mismatch(name.begin(), name.end(), names[0].begin(), names[0].end()).first - name.begin();
        bracket_index = std::min(bracket_index, name.find_last_of("({", prefix_length));
    }
    const auto get_suffix = [&](const std::string& name) {
        return name.substr(std::min(name.find_first_of(")}", bracket_index), name.size()));
    };
    for (const std::string& name : names) {
        if (get_suffix(name) != get_suffix(names[0]))
            fail("{}: the RDMs {} and {} differ in more than the subject; give all subscripts except the subject's",
                 source.path.string(), names[0], name);
    }
    return bracket_index;
}

}  // namespace detail

/// Reads the RDMs in a .npy, .npz, .mat, HDF5 or text file, with their condition labels and names if it has them.
inline NamedRdms read_named_rdms(const ArraySource& source) {
    return detail::find_rdms(source).named_rdms;
}

inline std::vector<Rdm> read_rdms(const ArraySource& source) {
    return read_named_rdms(source).rdms;
}

/// Reads one RDM per subject. The MATLAB toolbox stores structures as regions x subjects x sessions: sessions are
/// averaged, and `source` must select one region.
inline NamedRdms read_subject_rdms(const ArraySource& source) {
    const auto [named_rdms, variable_names] = detail::find_rdms(source);
    const std::size_t bracket_index = detail::find_varying_subscripts(variable_names, source);
    if (bracket_index == std::string::npos) return named_rdms;
    std::vector<std::set<std::string>> subscripts_by_axis;
    std::map<Index, std::vector<Rdm>> sessions;
    for (std::size_t i = 0; i < variable_names.size(); ++i) {
        const std::string suffix = variable_names[i].substr(bracket_index + 1);
        const auto subscripts = detail::parse_csv(suffix.substr(0, suffix.find_first_of(")}")), ',').rows[0];
        subscripts_by_axis.resize(subscripts.size());
        for (std::size_t axis = 0; axis < subscripts_by_axis.size(); ++axis)
            subscripts_by_axis[axis].insert(subscripts[axis]);
        if (subscripts_by_axis.size() == 3) sessions[std::stol(subscripts[1])].push_back(named_rdms.rdms[i]);
    }
    if (std::count_if(subscripts_by_axis.begin(), subscripts_by_axis.end(),
                      [](const auto& axis) { return axis.size() > 1; }) < 2)
        return named_rdms;
    if (subscripts_by_axis.size() != 3 || subscripts_by_axis[0].size() > 1) {
        fail("{}: the RDMs differ in more than the subject; select one region, as in {}:{}{}{}", source.path.string(),
             source.path.filename().string(), variable_names[0].substr(0, variable_names[0].find(',', bracket_index)),
             subscripts_by_axis.size() == 2 ? ",:" : ",:,:",
             variable_names[0][variable_names[0].find_first_of(")}", bracket_index)]);
    }
    NamedRdms subjects{{}, std::vector<std::string>(sessions.size())};
    for (const auto& [subject, session_rdms] : sessions) subjects.rdms.push_back(rsa::mean_rdm(session_rdms));
    return subjects;
}

/// Returns the index of each of `reference_names` in another region's `names`. If the two share no name, subjects are
/// paired by index, since the names may also encode the region.
inline std::vector<Index> match_subjects(const std::vector<std::string>& names,
                                         const std::vector<std::string>& reference_names) {
    const auto find_name = [&](const std::string& name) { return std::ranges::find(names, name) - names.begin(); };
    const auto is_shared = [&](const std::string& name) {
        return !name.empty() && find_name(name) < std::ssize(names);
    };
    std::vector<Index> indices = make_indices(std::ssize(names));
    if (names == reference_names || std::ranges::none_of(reference_names, is_shared)) return indices;
    if (!std::ranges::is_permutation(names, reference_names) ||
        std::set(names.begin(), names.end()).size() < names.size())
        fail("the subjects cannot be paired by name: one list has {}, and the other has {}", join(reference_names),
             join(names));
    std::ranges::transform(reference_names, indices.begin(), find_name);
    return indices;
}

/// Returns an output file for write_atomically. The extension selects the format; .npy stores no labels, and a text
/// file stores one RDM.
inline OutputFile make_rdm_file(const Path& path, const NamedRdms& named_rdms, const std::string& measure = "unknown") {
    if (named_rdms.rdms.empty()) fail("{}: there are no RDMs to write", path.string());
    if (!named_rdms.names.empty() && named_rdms.names.size() != named_rdms.rdms.size())
        fail("{}: expected one name per RDM; got {} RDMs and {} names", path.string(), named_rdms.rdms.size(),
             named_rdms.names.size());
    const ArrayFormat format = get_array_format(path);
    const Rdm& first = named_rdms.rdms[0];
    const Index rdm_count = std::ssize(named_rdms.rdms);
    const bool as_vectors = format == ArrayFormat::hdf5;
    Array stack{as_vectors ? std::vector{rdm_count, std::ssize(first.values())}
                           : std::vector{rdm_count, first.size(), first.size()},
                {}};
    for (const Rdm& input_rdm : named_rdms.rdms) {
        const Rdm rdm = input_rdm.align_with(first);
        const Matrix<double> square = as_vectors ? Matrix<double>() : rdm.square();
        const rsa::Pairs values = as_vectors ? rdm.values() : rsa::Pairs(square.data(), square.size());
        stack.values.insert(stack.values.end(), values.begin(), values.end());
    }
    if (!as_vectors && rdm_count == 1) stack.extents.erase(stack.extents.begin());
    if (format == ArrayFormat::npy) return make_npy_file(path, std::move(stack));
    if (format == ArrayFormat::text) {
        if (rdm_count > 1)
            fail("{}: a text file stores one RDM; got {}; use .npz, .mat or .h5", path.string(), rdm_count);
        return make_csv_file(path, {std::move(stack), first.labels(), first.labels()});
    }
    if (format == ArrayFormat::mat && rdm_count > 1) stack = stack.transposed({1, 2, 0});
    std::vector<Variable> variables{{"dorsal_format", {{}, {detail::rdm_format_version}}}};
    variables.push_back({as_vectors ? "dissimilarities" : "rdms", std::move(stack)});
    if (!first.labels().empty())
        variables.push_back(Variable::from_texts(as_vectors ? "pattern_descriptors/labels" : "labels", first.labels()));
    if (!named_rdms.names.empty())
        variables.push_back(Variable::from_texts(as_vectors ? "rdm_descriptors/name" : "names", named_rdms.names));
    if (as_vectors) {
        variables.push_back(Variable::from_texts("dissimilarity_measure", {measure}));
        for (const char* group_name : {"descriptors/", "rdm_descriptors/", "pattern_descriptors/"})
            variables.push_back({group_name});
    }
    return make_variables_file(path, std::move(variables));
}

inline void write_rdms(const Path& path, const NamedRdms& named_rdms) {
    write_atomically({make_rdm_file(path, named_rdms)});
}

}  // namespace dorsal
