// Recast and Detour on a tile map, for benchmarks/navmesh.py. Needs Debian's librecast-dev.
#include <DetourCommon.h>
#include <DetourNavMesh.h>
#include <DetourNavMeshBuilder.h>
#include <DetourNavMeshQuery.h>
#include <Recast.h>

#include <vector>

namespace {

constexpr int PATCH = 192;  // cells along the side of one tile of the mesh
constexpr int MOST_POLYGONS_ON_A_PATH = 16384;
constexpr float CELL_HEIGHT = 0.2f;

struct Floor {
  const unsigned char* blocked;
  int columns, rows;
  float cell;
  int body;  // its radius, in cells

  bool is_open(int x, int y) const { return x >= 0 && y >= 0 && x < columns && y < rows && !blocked[y * columns + x]; }
};

struct Peer {
  dtNavMesh mesh;
  dtNavMeshQuery query;
  dtQueryFilter filter;
  std::vector<dtPolyRef> corridor = std::vector<dtPolyRef>(MOST_POLYGONS_ON_A_PATH);
  std::vector<float> corners = std::vector<float>(3 * MOST_POLYGONS_ON_A_PATH);
};

// The open cells go straight into the height field, so Recast is spared the rasterizing of triangles.
bool outline(const Floor& floor, int patch_x, int patch_y, rcPolyMesh& polygons) {
  const int rim = floor.body + 3, side = PATCH + 2 * rim;
  const int left = patch_x * PATCH - rim, bottom = patch_y * PATCH - rim;
  const float low[] = {left * floor.cell, 0, bottom * floor.cell};
  const float high[] = {(left + side) * floor.cell, 4, (bottom + side) * floor.cell};
  rcContext context(false);
  rcHeightfield heights;
  rcCreateHeightfield(&context, heights, side, side, low, high, floor.cell, CELL_HEIGHT);
  for (int cell = 0; cell < side * side; ++cell)
    if (floor.is_open(left + cell % side, bottom + cell / side))
      rcAddSpan(&context, heights, cell % side, cell / side, 0, 1, RC_WALKABLE_AREA, 1);

  rcCompactHeightfield open;
  rcContourSet contours;
  return rcBuildCompactHeightfield(&context, 10, 2, heights, open) && open.spanCount &&
         rcErodeWalkableArea(&context, floor.body, open) && rcBuildDistanceField(&context, open) &&
         rcBuildRegions(&context, open, rim, 0, 400) && rcBuildContours(&context, open, 0.6f, 0, contours) &&
         contours.nconts && rcBuildPolyMesh(&context, contours, DT_VERTS_PER_POLYGON, polygons) && polygons.npolys;
}

void add_patch(Peer& peer, const Floor& floor, int patch_x, int patch_y) {
  rcPolyMesh polygons;
  if (!outline(floor, patch_x, patch_y, polygons)) return;
  const std::vector<unsigned short> all_passable(polygons.npolys, 1);
  dtNavMeshCreateParams patch = {};
  patch.tileX = patch_x;
  patch.tileY = patch_y;
  patch.cs = polygons.cs;
  patch.ch = polygons.ch;
  dtVcopy(patch.bmin, polygons.bmin);
  dtVcopy(patch.bmax, polygons.bmax);
  patch.nvp = polygons.nvp;
  patch.polyCount = polygons.npolys;
  patch.polys = polygons.polys;
  patch.polyAreas = polygons.areas;
  patch.polyFlags = all_passable.data();
  patch.vertCount = polygons.nverts;
  patch.verts = polygons.verts;
  patch.walkableRadius = floor.body * floor.cell;
  patch.walkableHeight = 2;
  patch.walkableClimb = 1;
  patch.buildBvTree = true;
  unsigned char* data = nullptr;
  int bytes = 0;
  if (dtCreateNavMeshData(&patch, &data, &bytes)) peer.mesh.addTile(data, bytes, DT_TILE_FREE_DATA, 0, nullptr);
}

}  // namespace

extern "C" Peer* make(const unsigned char* blocked, int columns, int rows, float cell, int body) {
  const int across = (columns - 1) / PATCH + 1, up = (rows - 1) / PATCH + 1;
  dtNavMeshParams layout = {};
  layout.tileWidth = layout.tileHeight = PATCH * cell;
  layout.maxTiles = dtNextPow2(across * up);
  layout.maxPolys = (1 << 22) / layout.maxTiles;
  Peer* peer = new Peer;
  peer->mesh.init(&layout);
  for (int patch = 0; patch < across * up; ++patch)
    add_patch(*peer, {blocked, columns, rows, cell, body}, patch % across, patch / across);
  peer->query.init(&peer->mesh, 65535);
  return peer;
}

extern "C" void discard(Peer* peer) { delete peer; }

// The number of corners of the way, or 0 if it found none.
extern "C" int route(Peer* peer, float x0, float y0, float x1, float y1) {
  const float asked[2][3] = {{x0, CELL_HEIGHT, y0}, {x1, CELL_HEIGHT, y1}}, within[] = {1, 2, 1};
  float ends[2][3];
  dtPolyRef polygons[2] = {};
  for (int end : {0, 1}) peer->query.findNearestPoly(asked[end], within, &peer->filter, &polygons[end], ends[end]);
  int steps = 0, count = 0;
  peer->query.findPath(polygons[0], polygons[1], ends[0], ends[1], &peer->filter, peer->corridor.data(), &steps,
                       MOST_POLYGONS_ON_A_PATH);
  if (steps && peer->corridor[steps - 1] == polygons[1])
    peer->query.findStraightPath(ends[0], ends[1], peer->corridor.data(), steps, peer->corners.data(), nullptr, nullptr,
                                 &count, MOST_POLYGONS_ON_A_PATH);
  return count;
}
