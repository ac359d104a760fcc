#pragma once

#include "dorsal/brain/neighbourhoods.hpp"
#include "dorsal/stats/ranks.hpp"

namespace dorsal {

/// Finds the connected components of a thresholded map. Each thread needs its own copy; copies share the graph.
class ClusterFinder {
public:
    /// Two points are adjacent if either is in the other's neighbourhood.
    explicit ClusterFinder(const Neighbourhoods& adjacency) {
        if (adjacency.centres != adjacency.channels)
            fail("adjacency must have one neighbour list per point; got {} lists for {} points", adjacency.centres,
                 adjacency.channels);
        std::vector<std::vector<std::int32_t>> neighbour_lists(adjacency.centres);
        for (std::int32_t point = 0; point < adjacency.centres; ++point) {
            for (const Index neighbour : adjacency[point]) {
                if (neighbour == point) continue;
                neighbour_lists[point].push_back(static_cast<std::int32_t>(neighbour));
                neighbour_lists.at(neighbour).push_back(point);
            }
        }
        auto graph = std::make_shared<Graph>();
        for (std::vector<std::int32_t>& list : neighbour_lists) {
            std::ranges::sort(list);
            graph->neighbours.insert(graph->neighbours.end(), list.begin(), std::ranges::unique(list).begin());
            graph->edge_offsets.push_back(std::ssize(graph->neighbours));
        }
        graph_ = std::move(graph);
    }

    /// Threshold-free cluster enhancement (Smith and Nichols 2009) of the positive values: the exact integral of
    /// extent^0.5 height^2 up to each point's height. Other elements of `enhanced` are not modified.
    void compute_tfce(std::span<const double> map, std::span<double> enhanced) {
        merge_above_threshold(map, 0, true);
        // The extent of a point's cluster is constant down to the height of the next point added to that cluster.
        for (Index rank = std::ssize(order_) - 1; rank >= 0; --rank) {
            const std::int32_t point = order_[rank];
            const std::int32_t next = next_added_[point];
            const auto cube_height = [&](std::int32_t index) { return map[index] * map[index] * map[index]; };
            enhanced[point] = std::sqrt(sizes_[point]) * (cube_height(point) - (next < 0 ? 0 : cube_height(next))) / 3 +
                              (next < 0 ? 0 : enhanced[next]);
        }
    }

    /// Sets `masses` at each point above `threshold` to the sum of its cluster's values. Other points are not modified.
    void compute_masses(std::span<const double> map, double threshold, std::span<double> masses) {
        merge_above_threshold(map, threshold, false);
        for (const std::int32_t point : order_) masses[point] = 0;
        for (const std::int32_t point : order_) masses[find_root(point)] += map[point];
        for (const std::int32_t point : order_) masses[point] = masses[find_root(point)];
    }

    /// Returns the point indices of each cluster above `threshold`.
    std::vector<std::vector<Index>> find_clusters(std::span<const double> map, double threshold) {
        merge_above_threshold(map, threshold, false);
        std::vector<std::vector<Index>> clusters_by_root(map.size());
        for (const std::int32_t point : order_) clusters_by_root[find_root(point)].push_back(point);
        std::erase_if(clusters_by_root, [](const std::vector<Index>& cluster) { return cluster.empty(); });
        return clusters_by_root;
    }

private:
    struct Graph {
        std::vector<Index> edge_offsets{0};
        std::vector<std::int32_t> neighbours;
    };

    std::int32_t find_root(std::int32_t point) {
        while (parents_[point] != point) {
            parents_[point] = parents_[parents_[point]];
            point = parents_[point];
        }
        return point;
    }

    /// Union-find: adds each point above `threshold` in turn, and merges it with the adjacent clusters.
    void merge_above_threshold(std::span<const double> map, double threshold, bool sorts_descending) {
        const Graph& graph = *graph_;
        if (map.size() + 1 != graph.edge_offsets.size())
            fail("the map has {} points, but the adjacency has {}", map.size(), graph.edge_offsets.size() - 1);
        order_.resize(map.size() + 1);
        std::size_t count = 0;
        for (std::size_t point = 0; point < map.size(); ++point) {
            order_[count] = static_cast<std::int32_t>(point);
            count += map[point] > threshold ? 1 : 0;
        }
        order_.resize(count);
        if (sorts_descending) sort_by_height(map);
        parents_.assign(map.size(), -1);
        next_added_.resize(map.size());
        sizes_.resize(map.size());
        last_added_.resize(map.size());
        for (const std::int32_t point : order_) {
            std::int32_t merged_root = point;
            parents_[point] = point;
            last_added_[point] = point;
            next_added_[point] = -1;
            sizes_[point] = 1;
            for (Index edge = graph.edge_offsets[point]; edge < graph.edge_offsets[point + 1]; ++edge) {
                if (parents_[graph.neighbours[edge]] < 0) continue;
                std::int32_t other_root = find_root(graph.neighbours[edge]);
                if (other_root == merged_root) continue;
                const std::int32_t last_added_point = last_added_[other_root];
                next_added_[last_added_point] = point;
                if (sizes_[last_added_point] > sizes_[point]) std::swap(merged_root, other_root);
                sizes_[point] += sizes_[last_added_point];
                parents_[other_root] = merged_root;
                last_added_[merged_root] = point;
            }
        }
    }

    void sort_by_height(std::span<const double> map) {
        negated_heights_.resize(order_.size());
        for (std::size_t index = 0; index < order_.size(); ++index) negated_heights_[index] = -map[order_[index]];
        ranking_.assign(negated_heights_);
        last_added_.resize(order_.size());
        for (Index index = 0; index < std::ssize(order_); ++index)
            last_added_[index] = order_[ranking_.get_item(index)];
        order_.swap(last_added_);
    }

    std::shared_ptr<const Graph> graph_;
    std::vector<std::int32_t> order_;
    std::vector<std::int32_t> parents_;
    std::vector<std::int32_t> last_added_;  ///< For a root, the point that was last added to its cluster.
    std::vector<std::int32_t> next_added_;  ///< For a point, the next one added to its cluster, or -1.
    std::vector<std::int32_t> sizes_;       ///< For a point, its cluster's size once it was added.
    std::vector<double> negated_heights_;
    Ranking ranking_;
};

/// Returns the signed TFCE of `map`: negative and positive values are enhanced separately. NaN gives 0.
inline std::vector<double> tfce(std::span<const double> map, const Neighbourhoods& adjacency) {
    ClusterFinder finder(adjacency);
    std::vector<double> enhanced(map.size());
    std::vector<double> negated_map(map.size());
    std::ranges::transform(map, negated_map.begin(), std::negate());
    finder.compute_tfce(negated_map, enhanced);
    for (double& value : enhanced) value = 0 - value;
    finder.compute_tfce(map, enhanced);
    return enhanced;
}

}  // namespace dorsal
