#pragma once

#ifdef DORSAL_HAS_MPI
#include <mpi.h>
#endif

#include <cstdlib>

#include "dorsal/core/progress.hpp"

namespace dorsal::study {

/// An error that has been broadcast to every rank.
class CollectiveError : public Error {
public:
    using Error::Error;
};

/// The MPI processes that run one study. They exchange results through the cache, so they need a shared file system.
class Communicator {
public:
    /// A single process, without MPI.
    Communicator() = default;
    Communicator(const Communicator&) = delete;
    Communicator& operator=(const Communicator&) = delete;

    struct WorldTag {};

    /// All processes started by mpirun or srun, if there is a launcher. Initializes MPI unless the program already has.
    explicit Communicator(WorldTag /*tag*/) {
        const auto is_variable_set = [](const char* name) { return std::getenv(name) != nullptr; };
        [[maybe_unused]] const bool has_launcher = is_variable_set("PMI_RANK") || is_variable_set("PMIX_RANK");
#ifdef DORSAL_HAS_MPI
        int is_initialized = 0;
        MPI_Initialized(&is_initialized);
        if (is_initialized == 0 && !has_launcher) return;
        owns_mpi_ = is_initialized == 0;
        if (int provided_thread_level = 0; owns_mpi_)
            MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided_thread_level);
        MPI_Comm_rank(MPI_COMM_WORLD, &rank_);
        MPI_Comm_size(MPI_COMM_WORLD, &size_);
        MPI_Comm node_communicator{};
        MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, rank_, MPI_INFO_NULL, &node_communicator);
        MPI_Comm_rank(node_communicator, &local_rank_);
        MPI_Comm_size(node_communicator, &local_size_);
        MPI_Comm_free(&node_communicator);
#else
        if (has_launcher)
            fail("started by an MPI launcher, but this dorsal was built without MPI; run a single process");
#endif
    }

    ~Communicator() {
#ifdef DORSAL_HAS_MPI
        // After a local exception, this rank exits without the blocking MPI_Finalize, and the launcher stops the
        // others.
        if (owns_mpi_ && (std::uncaught_exceptions() == 0 || collective_failed_)) MPI_Finalize();
#endif
    }

    bool is_root() const { return rank_ == 0; }
    int size() const { return size_; }

    /// The rank and the rank count within this node.
    int get_local_rank() const { return local_rank_; }
    int get_local_size() const { return local_size_; }

    /// Returns this rank's contiguous subrange of [0, count).
    Range get_local_range(Index count) const { return partition_range(count, size_, rank_); }

    /// Collective: blocks until every rank has run `function`. If it throws on any rank, this throws on all ranks.
    template <class Function>
    void run_collective(const Function& function) const {
        if (size_ == 1) return function();
        std::string error_message;
        try {
            function();
        } catch (const std::exception& error) {
            error_message =
                format_text(" {}", error.what());  // The prefix makes an empty message distinct from success.
        }
        error_message = broadcast_first_message(error_message);
        collective_failed_ = !error_message.empty();
        if (collective_failed_) throw CollectiveError(error_message.substr(1));
    }

private:
    /// Returns the `message` of the lowest rank on which it is not empty.
    std::string broadcast_first_message(std::string message) const {
#ifdef DORSAL_HAS_MPI
        int source_rank = message.empty() ? size_ : rank_;
        MPI_Allreduce(MPI_IN_PLACE, &source_rank, 1, MPI_INT, MPI_MIN, MPI_COMM_WORLD);
        if (source_rank == size_) return "";
        auto length = static_cast<int>(message.size());
        MPI_Bcast(&length, 1, MPI_INT, source_rank, MPI_COMM_WORLD);
        message.resize(length);
        MPI_Bcast(message.data(), length, MPI_CHAR, source_rank, MPI_COMM_WORLD);
#endif
        return message;
    }

    mutable bool collective_failed_ = false;
    int rank_ = 0;
    int size_ = 1;
    int local_rank_ = 0;
    int local_size_ = 1;
    [[maybe_unused]] bool owns_mpi_ = false;
};

}  // namespace dorsal::study
