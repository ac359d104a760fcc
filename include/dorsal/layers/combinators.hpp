#pragma once

#include <tuple>

#include "dorsal/layers/layer.hpp"

namespace dorsal {

/// A string as a template argument.
template <std::size_t Size>
struct LayerName {
    constexpr LayerName(const char (&name)[Size]) { std::copy_n(name, Size, text); }

    char text[Size]{};
};

enum class CompositeKind { sequential, parallel, streams, named };

/// A layer or a composite of layers. A composite's shape rule and reach are derived from those of its members.
template <class L>
concept Module = Layer<L> || requires {
    { L::composite_kind } -> std::convertible_to<CompositeKind>;
};

/// Stores the member layers. Pass them to the constructor to set dynamic sizes and options.
template <CompositeKind Kind, class... Members>
struct Composite {
    static_assert(sizeof...(Members) > 0, "a composite needs at least one layer");
    static constexpr CompositeKind composite_kind = Kind;

    constexpr Composite() = default;
    constexpr Composite(Members... values) : members(std::move(values)...) {}

    std::tuple<Members...> members;
};

/// Applies its members in order.
template <Module... Members>
struct Sequential : Composite<CompositeKind::sequential, Members...> {
    using Composite<CompositeKind::sequential, Members...>::Composite;
};

template <class... Members>
Sequential(Members...) -> Sequential<Members...>;

/// Applies each branch to the same input. The output lists the maps of all branches, in branch order.
template <Module... Branches>
struct Parallel : Composite<CompositeKind::parallel, Branches...> {
    using Composite<CompositeKind::parallel, Branches...>::Composite;
};

template <class... Branches>
Parallel(Branches...) -> Parallel<Branches...>;

/// Branch i takes the maps of input i, or of branch i of an earlier Parallel.
template <Module... Branches>
struct Streams : Composite<CompositeKind::streams, Branches...> {
    using Composite<CompositeKind::streams, Branches...>::Composite;
};

template <class... Branches>
Streams(Branches...) -> Streams<Branches...>;

/// Names a layer, so that its output and parameters can be accessed by name.
template <LayerName Name, Module Member>
struct Named : Composite<CompositeKind::named, Member> {
    using Composite<CompositeKind::named, Member>::Composite;
    static constexpr std::string_view name = Name.text;
};

namespace detail {

/// The stream index of a branch that takes every input map.
inline constexpr Index all_streams = -1;

template <class List>
constexpr Index count_branches(const List& maps) {
    Index count = 0;
    for (const auto& map : maps) count = std::max(count, map.label.branch + 1);
    return count;
}

/// Returns the elements of `maps` whose branch is `stream`, relabelled as branch 0. `List` is `Shapes` or `Maps`.
template <class List>
constexpr List select_stream(const List& maps, Index stream) {
    if (stream == all_streams) return maps;
    List selected;
    for (auto map : maps) {
        if (map.label.branch != stream) continue;
        map.label.branch = 0;
        selected.push_back(map);
    }
    return selected;
}

template <class List>
constexpr void append_branch(List& maps, const List& branch) {
    const Index first_branch = count_branches(maps);
    for (auto map : branch) {
        map.label.branch += first_branch;
        maps.push_back(map);
    }
}

}  // namespace detail
}  // namespace dorsal
